"""Reviews on their way into the store: a file each, a JSON line for each thing that happens.

Writing needs no database and waits for nobody. The writer holds a lock on its file, which is how
a reader tells a running review from one that was killed.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from diffproof.store.access import Store
from diffproof.store.records import DAY, FORMAT, Begun, Ended, Happened

FOLDER = "spool"
Line = Begun | Happened | Ended


class Entry(Struct, frozen=True):
    file: Path
    begun: Begun
    events: list[Happened]
    ended: Ended | None
    running: bool


class Journal:
    """One review's file. Raises OSError. Not for two threads at once."""

    def __init__(self, store: Store, begun: Begun) -> None:
        self.file = store.subfolder(FOLDER) / f"{time.time_ns()}-{os.urandom(4).hex()}.jsonl"
        handle = os.open(self.file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        self._stream = os.fdopen(handle, "wb")
        fcntl.flock(self._stream, fcntl.LOCK_EX)
        self.write(begun)

    def write(self, line: Line) -> None:
        self._stream.write(msgspec.json.encode(line) + b"\n")
        self._stream.flush()

    def close(self) -> None:
        with suppress(OSError):
            self._stream.close()


def waiting(store: Store) -> list[str]:
    """The names of the files, oldest first."""
    try:
        return sorted(entry.name for entry in os.scandir(store.folder / FOLDER))
    except OSError:
        return []


def entries(store: Store) -> Iterator[Entry]:
    return filter(None, (read(store.folder / FOLDER / name) for name in waiting(store)))


def read(file: Path) -> Entry | None:
    """None if it is gone, not yet begun or not ours to read, as a later release's is not."""
    try:
        with file.open("rb") as stream:
            running = _is_held(stream.fileno())
            whole_lines = stream.read().rpartition(b"\n")[0]  # A kill can tear the last one.
        if not whole_lines and not running and file.stat().st_mtime < time.time() - DAY:
            file.unlink()
        lines = msgspec.json.Decoder(Line).decode_lines(whole_lines)
    except (OSError, msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    if not lines or not isinstance(lines[0], Begun) or lines[0].format > FORMAT:
        return None
    ended = lines[-1] if isinstance(lines[-1], Ended) else None
    events = [line for line in lines if isinstance(line, Happened)]
    return Entry(file, lines[0], events, ended, running and not ended)


def _is_held(handle: int) -> bool:
    try:
        fcntl.flock(handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False
