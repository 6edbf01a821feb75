"""A worker's temporary folder. Its lock tells the others on this machine that the worker lives."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = "diffproof-worker-"


@contextmanager
def occupied(worker: str) -> Iterator[Path]:
    """Within this, every workspace of the process is made in the folder."""
    usual, draft = tempfile.tempdir, Path(tempfile.mkdtemp())
    handle = os.open(draft, os.O_RDONLY)
    fcntl.flock(handle, fcntl.LOCK_EX)
    folder = draft.rename(draft.with_name(PREFIX + worker))
    tempfile.tempdir = str(folder)
    try:
        yield folder
    finally:
        tempfile.tempdir = usual
        shutil.rmtree(folder, ignore_errors=True)
        os.close(handle)


def clear_abandoned(own: Path) -> list[str]:
    """Remove the workspaces of workers that were killed. Returns those workers' ids."""
    dead = []
    for folder in own.parent.glob(f"{PREFIX}*"):
        with suppress(OSError):
            handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(handle).st_uid == os.getuid():
                    dead.append(folder.name.removeprefix(PREFIX))
                    shutil.rmtree(folder, ignore_errors=True)
            finally:
                os.close(handle)
    return dead
