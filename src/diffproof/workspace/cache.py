"""Results by content, one file each. A cache that cannot be used costs time, never a review."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from diffproof import __version__
from diffproof.core.hashing import sha256
from diffproof.core.limits import MB
from diffproof.core.redaction import redact_all
from diffproof.core.settings import Settings
from diffproof.workspace.files import write_whole
from diffproof.workspace.folders import cache_folder
from diffproof.workspace.repository import Repository

T = TypeVar("T")


class Cache:
    """A key is anything that msgspec can encode, and must hold all that the value depends on."""

    def __init__(self, repository: Repository | None, settings: Settings) -> None:
        self._repository, self._wanted = repository, settings.cache
        self._max_bytes = settings.cache_mb * MB
        self._grew = False

    @cached_property
    def _folder(self) -> Path | None:
        return cache_folder(self._repository) / "results" if self._wanted else None

    def get(self, key: object, kind: type[T]) -> T | None:
        if not self._folder:
            return None
        file = self._folder / _name(key)
        try:
            os.utime(file)
            return msgspec.json.decode(file.read_bytes(), type=kind)
        except (OSError, msgspec.DecodeError):
            return None

    def put(self, key: object, value: object) -> None:
        if not self._folder:
            return
        with suppress(OSError):
            write_whole(self._folder / _name(key), msgspec.json.encode(redact_all(value)))
            self._grew = True

    def trim(self) -> None:
        """Remove what was used longest ago, until the rest fits."""
        if not self._grew or not self._folder:
            return
        with suppress(OSError):
            files = [(entry.stat(), entry.path) for entry in os.scandir(self._folder)]
            kept = 0
            for stat, path in sorted(files, key=lambda file: -file[0].st_mtime):
                kept += stat.st_size
                if kept > self._max_bytes:
                    Path(path).unlink(missing_ok=True)


def _name(key: object) -> str:
    return sha256(msgspec.json.encode([__version__, key], order="sorted"))
