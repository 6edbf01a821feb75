"""Run the reviewed repository's code where it can reach nothing of the user's."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct

from diffproof.core.errors import ToolError
from diffproof.core.settings import Settings, trusts
from diffproof.workspace import process, toolchain
from diffproof.workspace.opening import Workspace

HOME = Path("/sandbox/home")
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
ETC = ["alternatives", "ld.so.cache", "passwd", "group", "hosts", "localtime", "nsswitch.conf"]
ETC += ["resolv.conf", "ssl/certs", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust", "java*"]
ETC += ["php", "mime.types", "os-release", "protocols", "services"]
ISOLATE = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--hostname", "sandbox"]
ISOLATE += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
# Where a project keeps what it installed, and the programs among that.
INSTALLED = {".venv": "bin", "venv": "bin", "node_modules": ".bin"}


class Command(Struct, frozen=True, kw_only=True):
    argv: Sequence[str]
    folder: Path  # A copy of a revision. It and `home` are all that can be written.
    home: Path
    timeout: float
    cwd: str = ""  # Below `folder`.
    programs: Sequence[str] = ()  # Those that argv[0] starts.
    env: Mapping[str, str] = {}
    # Folders to show read-only, by their place below `folder` or `home`.
    mounts: Mapping[Path, Path] = {}
    network: bool = False


class Sandbox:
    """Inside, the copy stands where the checkout does, so editable installs lead to the copy."""

    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self._repository = workspace.repository
        self._checkout = workspace.repository.root if workspace.repository else None
        self._may_go_without = trusts(settings, self._checkout) and not workspace.untrusted
        self._bwrap = toolchain.find("bwrap", toolchain.search_path(), self._checkout)

    def unavailable(self) -> str | None:
        """Why the repository's code cannot run, with the remedy."""
        fault = fault_of(self._bwrap)
        if not fault or self._may_go_without:
            return None
        return (
            f"There is no sandbox for the repository's code: {fault}. Install bubblewrap and allow"
            " user namespaces, or, for your own changes, list the checkout under `trusted`."
        )

    def place(self, folder: Path) -> Path:
        """The path under which a command sees its folder."""
        return folder if fault_of(self._bwrap) else self._checkout or Path("/sandbox/project")

    def installed(self, folder: Path, names: Iterable[str] = INSTALLED) -> dict[Path, Path]:
        """Mounts for the dependencies that the user has installed in the checkout."""
        found = {folder / name: self._checkout / name for name in names} if self._checkout else {}
        # A link could lead anywhere.
        real = {at: path for at, path in found.items() if path.is_dir() and path.resolve() == path}
        return {at: path for at, path in real.items() if not at.exists()}

    def run(self, command: Command) -> process.Finished:
        if reason := self.unavailable():
            raise ToolError(reason)
        if fault_of(self._bwrap):
            return _run_bare(command)
        place = self.place(command.folder)
        needed = _toolchains(command)
        options = [*ISOLATE, *(["--share-net"] if command.network else []), *_system()]
        for hidden in self._private():
            options += ["--tmpfs", str(hidden)]
        options += ["--bind", str(command.folder), str(place)]
        options += ["--bind", str(command.home), str(HOME)]
        mounts = {
            place / at.relative_to(command.folder)
            if at.is_relative_to(command.folder)
            else HOME / at.relative_to(command.home): source
            for at, source in command.mounts.items()
        }
        options += _show(needed, mounts, [place, *self._private()])
        # bwrap itself gets the bare environment, because /proc shows it to the code inside.
        finished = process.run(
            [str(self._bwrap), *options, "--chdir", str(place / command.cwd), "--", *command.argv],
            env=_environment(command, place, HOME),
            timeout=command.timeout,
        )
        if finished.returncode and finished.stderr.startswith(b"bwrap: "):
            raise ToolError(f"The sandbox did not start: {_first_line(finished.stderr)}.")
        return finished

    def _private(self) -> list[Path]:
        """What must be covered because it lies in a system folder, such as /usr/src/app."""
        folders = [Path.home(), *([self._repository.common_dir] if self._repository else [])]
        return [folder for folder in folders if _in_system(folder) and folder.is_dir()]


def _toolchains(command: Command) -> list[Path]:
    """Wherever a program may be found: in what is mounted for it, then on the user's PATH."""
    own = [s / INSTALLED[at.name] for at, s in command.mounts.items() if at.name in INSTALLED]
    path = os.pathsep.join([*map(str, own), toolchain.search_path()])
    names = [command.argv[0], *command.programs]
    if any((folder / "python").is_symlink() for folder in own):
        names.append("python")
    found = toolchain.needed_by(names, toolchain.variables(command.argv[0], path)["PATH"])
    return [file for file in found if not any(map(file.is_relative_to, command.mounts.values()))]


def _show(needed: list[Path], mounts: dict[Path, Path], covered: list[Path]) -> list[str]:
    options = [word for at in mounts for word in ("--ro-bind", str(mounts[at]), str(at))]
    shown = [*mounts, Path("/etc")]
    for path in needed:
        visible = _in_system(path) and not any(map(path.is_relative_to, covered))
        if visible or any(map(path.is_relative_to, shown)):
            continue
        shown.append(path)
        if path.is_symlink() and path.is_file():
            options += ["--symlink", str(path.resolve()), str(path)]
        elif not (path.is_symlink() and path.is_relative_to(covered[0])):
            options += ["--ro-bind", str(path), str(path)]
    return options


def _environment(command: Command, place: Path, home: Path) -> dict[str, str]:
    own = [str(place / name / programs) for name, programs in INSTALLED.items()]
    path = os.pathsep.join([*own, toolchain.search_path()])
    env = {"HOME": str(home), "LANG": "C.UTF-8", "NO_COLOR": "1", "CI": "true"}
    env |= toolchain.variables(command.argv[0], path)
    if rustup := toolchain.find("rustup", toolchain.search_path()):
        env["RUSTUP_HOME"] = str(toolchain.rustup_home(rustup))
    return env | dict(command.env)


def _run_bare(command: Command) -> process.Finished:
    for at, source in command.mounts.items():
        at.parent.mkdir(parents=True, exist_ok=True)
        at.unlink(missing_ok=True)
        at.symlink_to(source)
    env = _environment(command, command.folder, command.home)
    cwd = command.folder / command.cwd
    return process.run(command.argv, cwd=cwd, env=env, timeout=command.timeout)


def _system() -> list[str]:
    etc = [str(path) for name in ETC for path in Path("/etc").glob(name)]
    return [word for path in (*SYSTEM, *etc) for word in ("--ro-bind-try", path, path)]


def _in_system(path: Path) -> bool:
    return any(map(path.is_relative_to, SYSTEM))


@cache
def fault_of(bwrap: Path | None) -> str | None:
    """Installed is not enough: containers and some distributions forbid its namespaces."""
    if not bwrap:
        return "bubblewrap is not installed"
    tried = process.run([bwrap, *ISOLATE, *_system(), "/bin/sh", "-c", ":"], env={})
    return f"bubblewrap fails ({_first_line(tried.stderr)})" if tried.returncode else None


def _first_line(output: bytes) -> str:
    return output.decode(errors="replace").partition("\n")[0]
