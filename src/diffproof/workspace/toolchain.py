"""Find a program, and the folders that it needs in order to start."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

# A folder that holds one of these is a toolchain and nothing else, unlike ~/.local or ~/.cargo.
MARKS = ["pyvenv.cfg", "conda-meta", "lib/python3*/os.py", "include/node", "lib/rustlib"]
MARKS += ["pkg/tool", "lib/jvm.cfg", "lib/ruby", "Cellar"]
# The rest of a toolchain's folder may be settings, and those may hold a registry's password.
PARTS = ["bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg", "conf", "ssl"]
PARTS += ["go", "pkg", "src", "go.env", "VERSION", "Cellar", "opt", "x86_64-conda-linux-gnu"]
MANAGER_PARTS = ("shims", "bin", "libexec", "plugins", "versions", "version", "pyenv.d")
INTERPRETERS = ("python3", "node")  # Scripts and test runners start these without naming them.
SHEBANG = re.compile(rb"#! *(?:/usr/bin/env +(?:-S +)?)?(\S+)")


def search_path(outside: Path | None = None) -> str:
    """PATH without relative folders, and without those of a checkout that could supply anything."""
    folders = [Path(folder) for folder in os.get_exec_path()]
    kept = (f for f in folders if f.is_absolute() and not (outside and _within(f, outside)))
    return os.pathsep.join(map(str, kept))


def find(name: str, path: str, outside: Path | None = None) -> Path | None:
    """A program by name or by absolute path, unless it is a file of the checkout `outside`."""
    found = shutil.which(name, path=path)
    usable = found and Path(found).is_absolute() and not (outside and _within(Path(found), outside))
    return Path(found) if found and usable else None


def needed_by(programs: Iterable[str], path: str) -> list[Path]:
    """The programs, their interpreters, and the toolchains that those belong to."""
    seen: set[Path] = set()
    pending = [find(name, path) for name in programs]
    needed: set[Path] = set()
    while pending:
        program = pending.pop()
        if not program or program in seen:
            continue
        seen.add(program)
        needed.update(_installation(program))
        if program.is_symlink():
            pending.append(Path(os.path.normpath(program.parent.resolve() / program.readlink())))
        else:
            pending += [find(name, path) for name in _interpreters(program)]
    return sorted(file for file in needed if file.exists())


def variables(program: str, path: str) -> dict[str, str]:
    """PATH and whatever else leads a program that was linked into PATH to the rest of itself."""
    if not Path(program).is_absolute():
        return {"PATH": path}
    folder = Path(program).resolve().parent
    conda = {"CONDA_PREFIX": str(folder.parent)} if (folder.parent / "conda-meta").exists() else {}
    return {"PATH": f"{path}{os.pathsep}{folder}"} | conda


def shell(script: str) -> list[str]:
    """Runs a user's script so that `pytest | tee log` fails with pytest, which dash cannot."""
    program = ["/bin/bash", "--posix"] if Path("/bin/bash").exists() else ["/bin/sh"]
    return [*program, "-o", "pipefail", "-c", script]


def rustup_home(program: Path) -> Path:
    return Path(os.environ.get("RUSTUP_HOME") or program.parents[2] / ".rustup")


def _installation(program: Path) -> Iterator[Path]:
    yield program
    folder, prefix = program.parent, program.parent.parent
    if packages := [parent for parent in program.parents if parent.name == "node_modules"]:
        yield packages[-1]
    elif folder.name == "shims":
        yield from (prefix / part for part in MANAGER_PARTS)
    elif (folder / "rustup").exists() and prefix.name.endswith("cargo"):
        yield from (folder, rustup_home(program))
    elif _is_toolchain(prefix):
        yield from (prefix / part for part in PARTS)


def _is_toolchain(prefix: Path) -> bool:
    shared = prefix == Path.home() or prefix.name in ("", ".local")
    # A checkout can look like one. Homebrew is both.
    shared |= (prefix / ".git").exists() and not (prefix / "Cellar").exists()
    return not shared and any(any(prefix.glob(mark)) for mark in MARKS)


def _interpreters(program: Path) -> list[str]:
    with program.open("rb") as file:
        named = SHEBANG.match(file.read(500))
    # The scripts of a virtual environment with a long path start its Python through sh.
    return [os.fsdecode(named[1]), str(program.with_name("python"))] if named else []


def _within(path: Path, folder: Path) -> bool:
    return path.is_relative_to(folder) or Path(os.path.realpath(path)).is_relative_to(folder)
