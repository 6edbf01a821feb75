"""The clones that reviews read from. Those used longest ago make room for others."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from diffproof.github.fetching import bare_clone
from diffproof.workspace.folders import cache_folder
from diffproof.workspace.repository import Repository, require_repository


def root() -> Path:
    folder = cache_folder(None).parent / "server-clones"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def in_use(key: str) -> Iterator[Repository]:
    """A repository's clone, which no process on this machine removes meanwhile."""
    with _locked(f"{key}.use", fcntl.LOCK_SH):
        with _locked(f"{key}.make", fcntl.LOCK_EX):
            repository = bare_clone(root() / key)
        os.utime(root() / key)
        yield repository


@contextmanager
def fetching(key: str, number: int) -> Iterator[None]:
    """One fetch at a time, so that a lock file of git's can only be left from a killed one."""
    with _locked(f"{key}.fetch", fcntl.LOCK_EX):
        for file in (root() / key / "refs" / "pull" / str(number)).glob("*.lock"):
            file.unlink(missing_ok=True)
        yield


def sizes() -> dict[Path, int]:
    return {folder: _size(folder) for folder in root().iterdir() if folder.is_dir()}


def trim(most_bytes: int) -> None:
    known = sizes()
    total = sum(known.values())
    for folder in sorted(known, key=lambda folder: folder.stat().st_mtime):
        if total <= most_bytes:
            return
        with (
            suppress(BlockingIOError),
            _locked(f"{folder.name}.use", fcntl.LOCK_EX | fcntl.LOCK_NB),
        ):
            if (folder / "HEAD").exists():
                shutil.rmtree(cache_folder(require_repository(folder)), ignore_errors=True)
                (folder / "HEAD").unlink()  # First: a removal that is cut short leaves no clone.
            shutil.rmtree(folder)
            total -= known[folder]


@contextmanager
def _locked(name: str, how: int) -> Iterator[None]:
    with (root() / name).open("a") as file:
        fcntl.flock(file, how)
        yield


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).lstat().st_size
    return total
