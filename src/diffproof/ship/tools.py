"""The only programs that healing runs. A log or a model can pick a row, never add a word."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from msgspec import Struct

from diffproof.core.errors import ToolError
from diffproof.ship.failures import Remedy
from diffproof.ship.session import Session
from diffproof.workspace import process

SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue")
PYTHON = (".py", ".pyi")
CREDENTIAL = re.compile(r"G(ITHUB|H)_TOKEN|\w+_API_KEY|DIFFPROOF_\w+")
TIMEOUT = 600


class Formatter(Struct, frozen=True):
    command: str
    suffixes: tuple[str, ...]
    sign: str  # In the log of a project that uses it.
    takes_files: bool = True


FORMATTERS = (
    Formatter(
        "ruff check --no-cache --force-exclude --fix --no-unsafe-fixes",
        PYTHON,
        r"ruff check|\[\*\] \d+ fixable",
    ),
    Formatter("ruff format --no-cache --force-exclude", PYTHON, r"ruff format|Would reformat: "),
    Formatter("black --quiet", PYTHON, r"\bblack\b|^would reformat "),
    Formatter("eslint --fix", SCRIPTS, r"\beslint\b|potentially fixable with"),
    Formatter(
        "prettier --write",
        (*SCRIPTS, ".css", ".scss", ".html", ".json", ".md", ".yml", ".yaml"),
        r"\b[Pp]rettier\b",
    ),
    Formatter("gofmt -w", (".go",), r"gofmt"),
    Formatter("cargo fmt --all", (".rs",), r"cargo fmt|rustfmt|^Diff in ", takes_files=False),
)
LOCKS = {
    "uv.lock": "uv lock",
    "poetry.lock": "poetry lock",
    "package-lock.json": "npm install --package-lock-only --ignore-scripts --no-audit --no-fund",
    "pnpm-lock.yaml": "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
    "Cargo.lock": "cargo update --workspace",
    "go.mod": "go mod tidy",
}
SUBJECTS = {"format": "Format the code", "lock": "Refresh the lock file"}


def apply(session: Session, remedy: Remedy, folder: Path, changed: Sequence[str], log: str) -> None:
    """Runs in `folder`, on the files that changed and on those that the log names."""
    tracked = session.git.run("ls-files", "-z", cwd=folder).split("\0")[:-1]
    concerned = [
        path
        for path in dict.fromkeys([*changed, *named_in(log, tracked)])
        if (folder / path).is_file() and not (folder / path).is_symlink()
    ]
    if remedy == "lock":
        near = {
            parent for path in ("", *concerned) for parent in PurePosixPath(path or "x").parents
        }
        for lock in map(PurePosixPath, tracked):
            if lock.name in LOCKS and lock.parent in near:
                _run(session, LOCKS[lock.name], [], folder / lock.parent)
        return
    for formatter in FORMATTERS:
        files = [f"./{path}" for path in concerned if path.endswith(formatter.suffixes)]
        if files and re.search(formatter.sign, log, re.MULTILINE):
            _run(session, formatter.command, files * formatter.takes_files, folder)


def named_in(log: str, paths: Sequence[str]) -> list[str]:
    """A runner prints paths in full, so any tail of a word may be one of ours."""
    words = (word.rstrip(".").split("/") for word in re.findall(r"[\w./@+-]+", log))
    known = set(paths)
    tails = (("/".join(parts[n:]) for n in range(len(parts))) for parts in words)
    found = (next((tail for tail in each if tail in known), None) for each in tails)
    return list(dict.fromkeys(filter(None, found)))


def _run(session: Session, command: str, files: Sequence[str], folder: Path) -> None:
    name, *arguments = command.split()
    own = [session.root / ".venv/bin", session.root / "node_modules/.bin"]
    path = os.pathsep.join(map(str, [*own, *os.get_exec_path(), Path(sys.executable).parent]))
    if not (program := shutil.which(name, path=path)):
        session.say(f"`{command}` might cure this, but {name} is not installed.")
        return
    session.say(f"Running `{command}`.")
    env = {k: v for k, v in process.without_git_variables().items() if not CREDENTIAL.fullmatch(k)}
    try:
        done = process.run([program, *arguments, *files], cwd=folder, env=env, timeout=TIMEOUT)
    except ToolError as error:
        session.say(str(error))
        return
    if done.returncode:  # A linter fixes what it can and fails for the rest, so its edits stand.
        session.say(f"{name} exited with {done.returncode}.")
        session.note((done.stdout + done.stderr).decode(errors="replace"))
