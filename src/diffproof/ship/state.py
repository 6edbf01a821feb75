"""What a run remembers, outside the work tree, so that the next can carry on."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs

from diffproof.core.errors import UsageError
from diffproof.core.hashing import sha256
from diffproof.workspace.files import write_whole
from diffproof.workspace.folders import APP

T = TypeVar("T")


def key(*parts: object) -> str:
    return sha256(repr(parts).encode())[:16]


def folder(*parts: object) -> Path:
    return platformdirs.user_state_path(APP) / "ship" / key(*parts)


def load(file: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(file.read_bytes(), type=kind)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError:
        raise UsageError(f"{file} is damaged.", "Delete it, and run the command again.") from None


def save(file: Path, record: object) -> None:
    write_whole(file, msgspec.json.encode(record))


class Busy(UsageError):
    """Another run holds a lock."""


@contextmanager
def locked(file: Path, what: str) -> Iterator[None]:
    """The system lets go of the lock when we end, however we end."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with file.open("a") as handle:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            problem = f"Another diffproof run is at work on {what}."
            raise Busy(problem, "Wait for it to end, or stop it.") from None
        yield
