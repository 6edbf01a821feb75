"""Write a file so that a crash or a full disk leaves the old one whole."""

import os
import tempfile
from pathlib import Path

PRIVATE, SHARED = 0o600, 0o644


def write_whole(file: Path, data: bytes, mode: int = PRIVATE) -> None:
    """`mode` is for a new file; one that exists keeps its own."""
    file = file.resolve()  # A config file is often a link into a dotfiles repository.
    file.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=file.parent, prefix=".tmp")
    draft = Path(name)
    try:
        with os.fdopen(handle, "wb") as stream:
            stream.write(data)
        draft.chmod(file.stat().st_mode if file.exists() else mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
