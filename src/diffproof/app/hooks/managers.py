"""Hooks that something else owns. Its files are shared, so we say what to add and edit none."""

import os
import re
from pathlib import Path

from msgspec import Struct

from diffproof.app.hooks.script import arguments
from diffproof.workspace.repository import Repository

LEFTHOOK_FILES = ("lefthook*", ".lefthook*", ".config/lefthook*")
FORMATS = (".yml", ".yaml", ".toml", ".json", ".jsonc")
LEFTHOOK_ARGUMENTS = {"pre-commit": "", "pre-push": " {1} {2}", "commit-msg": " {1}"}


class Manager(Struct, frozen=True):
    name: str
    files: tuple[Path, ...]  # Where it could be told to run this hook; the usual place is first.
    shared: bool = False  # With other repositories.

    def runs(self, hook: str) -> bool:
        call = re.compile(rf"(?m)^[^#\n]*diffproof hooks run {hook}\b".encode())
        return any(file.is_file() and call.search(file.read_bytes()) for file in self.files)

    def advice(self, hook: str, mode: str | None) -> str:
        if not self.files:
            return "Hooks are switched off. Run `git config --unset core.hooksPath`."
        call = f"diffproof hooks run {arguments(hook, mode)}"
        if self.name == "lefthook":
            run = _guarded(call + LEFTHOOK_ARGUMENTS.get(hook, " {0}"))
            stdin = "\n      use_stdin: true" if hook == "pre-push" else ""
            entry = f"{hook}:\n  commands:\n    diffproof:\n      run: {run}{stdin}"
            return f"Add to {self.files[0]}, then run `lefthook install`:\n{entry}"
        scope = ", which other repositories may run too" if self.shared else ""
        line = _guarded(f'{call} "$@" || exit')
        return f"Add to the executable script {self.files[0]}{scope}:\n{line}"


def manager_of(repository: Repository, hook: str) -> Manager | None:
    """None when git runs the repository's own hooks folder, and nothing else looks after it."""
    root = repository.root
    configs = [f for glob in LEFTHOOK_FILES for f in sorted(root.glob(glob)) if f.suffix in FORMATS]
    if configs:
        return Manager("lefthook", tuple(sorted(configs, key=lambda file: "-local" in file.name)))
    folder = _hooks_folder(repository)
    if folder == repository.common_dir.resolve() / "hooks":
        return None
    if ".husky" in folder.parts[-2:]:
        return Manager("husky", ((folder.parent if folder.name == "_" else folder) / hook,))
    if folder == Path(os.devnull):
        return Manager("core.hooksPath", ())
    return Manager("core.hooksPath", (folder / hook,), shared=not folder.is_relative_to(root))


def _hooks_folder(repository: Repository) -> Path:
    # Our own calls of git override core.hooksPath, and that value is listed last.
    values = repository.git("config", "-z", "--type=path", "--get-all", "core.hooksPath")
    theirs = os.fsdecode(values).split("\0")[:-2]
    return (repository.root / theirs[-1] if theirs else repository.common_dir / "hooks").resolve()


def _guarded(call: str) -> str:
    warning = "echo 'diffproof is not installed, so it checked nothing.' >&2"
    return f"if command -v diffproof >/dev/null; then {call}; else {warning}; fi"
