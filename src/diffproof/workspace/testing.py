"""Run the project's tests on a revision, in the sandbox."""

import os
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from diffproof.core.errors import ToolError
from diffproof.core.limits import MB
from diffproof.core.redaction import redact
from diffproof.core.settings import Settings
from diffproof.workspace.opening import Workspace
from diffproof.workspace.sandbox import HOME, Command, Sandbox
from diffproof.workspace.toolchain import INTERPRETERS, shell
from diffproof.workspace.tree import UNSAFE_PATH, Tree

MAX_OUTPUT = 8000
SETUP_TIMEOUT = 900
LOG = "output.log"
# Output goes to a file, which outlives a time-out and cannot fill our memory. No file passes 1 GB.
SCRIPT = f'ulimit -f 2097152 2>/dev/null; exec >>"$HOME/{LOG}" 2>&1\n'
TARGET = re.compile(r"""(["']?)\{target\}\1""")
NOT_STARTED = (126, 127)
CACHES = (".cache", ".npm", "__pycache__")  # Tests expect to write to these.
DEPENDENCY_FILE = re.compile(
    r"(^|/)(requirements[^/]*(/[^/]+)?\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|Pipfile|Gemfile"
    r"|(?=[^/]*lock)[^/]+\.(json|ya?ml|toml)|[^/]+\.lock|(package|composer)\.json|go\.(mod|sum)"
    r"|Cargo\.toml|pom\.xml|[^/]+\.gradle(\.kts)?|[^/]+\.csproj)$"
)
TIMING = re.compile(
    r"(?m) in \d+\.\d+ ?m?s\b( \([\d:]+\))?| \(\d+(\.\d+)? ?m?s\)|\t\d+\.\d+s$"
    r"|^[^\w\n]*(duration_ms|Duration|Time:|Start at)\W.*\n|(?<= at 0x)[0-9a-f]{6,}"
)


class TestRun(Struct, frozen=True):
    __test__ = False  # Its name alone would make pytest collect it.

    passed: bool
    timed_out: bool
    output: str


class Installed(Struct, frozen=True):
    """The folders that a setup made, from the folder that holds its project and its home."""

    parent: Path
    folders: tuple[Path, ...]

    def mounts(self, command: Command) -> dict[Path, Path]:
        places = {command.folder.parent / f: self.parent / f for f in self.folders}
        return {at: source for at, source in places.items() if not at.exists()}


class TestRunner:
    """Safe to share between threads."""

    __test__ = False

    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self._workspace = workspace
        self._settings = settings.tests
        self._sandbox = Sandbox(workspace, settings)
        self._lock = threading.Lock()
        self._setups: dict[tuple[object, ...], Installed | ToolError] = {}

    def unavailable(self) -> str | None:
        """Why tests cannot run, with the remedy."""
        if not self._settings.command:
            return 'No test command is set. Add `command = "pytest {target}"` under [tests].'
        return self._sandbox.unavailable()

    def run(self, tree: Tree, target: str, files: Mapping[str, str] = {}) -> TestRun:
        """Test a revision with some files added. ToolError means that the tests never started."""
        if reason := self.unavailable():
            raise ToolError(reason)
        for path in [*files, *([target.rstrip("/")] if target else [])]:
            if UNSAFE_PATH.search(path) or "\0" in path:
                raise ToolError(f"{path!r} is not a path inside the repository.")
        setup = self._set_up(tree)
        script = TARGET.sub('"$1"', self._settings.command or "")
        # pytest reads options from a file named after an @.
        argument = f"./{target}" if target.startswith(("-", "+", "@")) else target or "."
        command = self._command(tree, files, script, argument)
        try:
            mounts = setup.mounts(command) if setup else self._sandbox.installed(command.folder)
            return self._execute(replace(command, mounts=mounts))
        finally:
            shutil.rmtree(command.folder.parent, ignore_errors=True)

    def _set_up(self, tree: Tree) -> Installed | None:
        """Install dependencies, once for each state of the files that declare them."""
        if not self._settings.setup:
            return None
        # Installing runs code with the network on, which someone else's change must not get.
        tree = self._workspace.base if self._workspace.untrusted else tree
        key = tuple(item for item in tree.files.items() if DEPENDENCY_FILE.search(item[0]))
        with self._lock:
            if key not in self._setups:
                self._setups[key] = self._install(tree, self._settings.setup)
            result = self._setups[key]
        if isinstance(result, ToolError):
            raise result
        return result

    def _install(self, tree: Tree, script: str) -> Installed | ToolError:
        command = self._command(tree, {}, script, "")
        parent = command.folder.parent
        before = set(parent.rglob("*"))
        run = self._execute(replace(command, network=True, timeout=SETUP_TIMEOUT))
        if not run.passed:
            return ToolError(f"`tests.setup` failed:\n{run.output[-1000:]}")
        return Installed(parent, tuple(f.relative_to(parent) for f in _made(parent, before)))

    def _command(self, tree: Tree, files: Mapping[str, str], script: str, target: str) -> Command:
        scratch = self._workspace.scratch
        parent = Path(tempfile.mkdtemp(prefix="tests-", dir=scratch.folder))
        folder, home = parent / "project", parent / "home"
        folder.mkdir()
        home.mkdir()
        tree.export(folder, tree.files)
        for path, text in files.items():
            try:
                scratch.write_file(folder / path, text.encode(errors="replace"))
            except OSError as error:
                raise ToolError(f"Cannot write {path!r}: {error.strerror}.") from error
        place = self._sandbox.place(folder)
        # Ahead of any installed copy of the project.
        roots = [place] if "src/__init__.py" in tree.files else [place / "src", place]
        return Command(
            argv=[*shell(SCRIPT + script), "sh", target],
            folder=folder,
            home=home,
            timeout=self._settings.timeout,
            programs=[*re.findall(r"[\w./+-]+", script), *INTERPRETERS],
            env={"PYTHONPATH": os.pathsep.join(map(str, roots)), "PYTHONHASHSEED": "0"},
        )

    def _execute(self, command: Command) -> TestRun:
        started = time.monotonic()
        # Opened first, because the code that runs could put a link to anything in its place.
        with (command.home / LOG).open("w+b") as log:
            try:
                code = self._sandbox.run(command).returncode
            except ToolError:
                if time.monotonic() - started < command.timeout:
                    raise
                code = None
            log.seek(max(log.seek(0, os.SEEK_END) - MB, 0))
            output = self._tidy(log.read(MB).decode(errors="replace"), command)
        if code in NOT_STARTED:
            raise ToolError(
                f"The command did not start: {output[-300:]}",
                "Check the [tests] settings, and that the program is on PATH.",
            )
        return TestRun(code == 0, code is None, output)

    def _tidy(self, output: str, command: Command) -> str:
        """The same text for the same run, because prompts that quote it are cached by content."""
        place = self._sandbox.place(command.folder)
        for path, name in ((f"{place}/", ""), (place, "."), (command.home, "~"), (HOME, "~")):
            output = output.replace(str(path), name)
        output = TIMING.sub("", redact(output)).strip()
        if len(output) <= MAX_OUTPUT:
            return output
        return f"{output[: MAX_OUTPUT // 4]}\n[output cut]\n{output[-MAX_OUTPUT * 3 // 4 :]}"


def _made(parent: Path, before: set[Path]) -> Iterator[Path]:
    """The new folders below a folder. A link is none: mounting it would show where it leads."""
    for folder in parent.iterdir():
        if folder.is_dir() and not folder.is_symlink() and folder.name not in CACHES:
            yield from _made(folder, before) if folder in before else [folder]
