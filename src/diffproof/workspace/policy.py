"""Where config, lenses and instruction files are read from."""

from pathlib import Path
from typing import Protocol

from diffproof.core.errors import UsageError
from diffproof.core.limits import MAX_READ_BYTES
from diffproof.workspace.tree import decode


class Policy(Protocol):
    """The work tree for the user's own change; the base `Tree` for anyone else's."""

    def text(self, path: str) -> str | None: ...

    def under(self, folder: str) -> list[str]: ...


class Folder:
    """Files on disk. Like a `Tree` it follows no symlink, which could lead to a secret."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def text(self, path: str) -> str | None:
        file = self.root / path
        try:
            if not file.is_file() or file.resolve() != file or file.stat().st_size > MAX_READ_BYTES:
                return None
            return decode(file.read_bytes())
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}.") from error

    def under(self, folder: str) -> list[str]:
        found = (file for file in (self.root / folder).rglob("*") if file.is_file())
        return sorted(file.relative_to(self.root).as_posix() for file in found)
