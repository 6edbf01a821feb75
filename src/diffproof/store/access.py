"""Where a store is, and transactions on it. Nothing is loaded or opened until one is asked for."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from diffproof.core.errors import DiffproofError
from diffproof.store.records import digest
from diffproof.workspace.folders import data_folder

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine

# Not DATABASE_URL: in a developer's shell, that is the database of their own application.
URL_VARIABLE = "DIFFPROOF_DATABASE_URL"
PATIENCE = 15.0


class StoreError(DiffproofError):
    """The store is locked, damaged, out of reach or from a later release."""


class Store:
    """The user's own SQLite file, or the database at `url`. Safe to share between threads.

    `patience` is how many seconds to wait for a lock.
    """

    def __init__(self, url: str | None = None, patience: float = PATIENCE) -> None:
        self.url = url
        self.patience = patience
        # The spool and the hints of one database are never taken for another's.
        self.folder = data_folder() / (f"store-{digest(url)}" if url else "store")
        self._engine: Engine | None = None
        self._lock = threading.Lock()

    @classmethod
    def local(cls, patience: float = PATIENCE) -> "Store":
        return cls(os.environ.get(URL_VARIABLE, "").strip() or None, patience)

    def reading(self) -> AbstractContextManager["Connection"]:
        return self._transaction(writes=False)

    def writing(self) -> AbstractContextManager["Connection"]:
        """Commits at the end of the block, or undoes all of it on an error."""
        return self._transaction(writes=True)

    def close(self) -> None:
        if self._engine:
            self._engine.dispose()

    def subfolder(self, *names: str) -> Path:
        """A folder beside the store, made private to the user if it is new."""
        folder = self.folder.parent
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in (self.folder.name, *names):
            folder /= name
            folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    @contextmanager
    def _transaction(self, writes: bool) -> Iterator["Connection"]:
        from diffproof.store import connecting

        with connecting.explained(self):
            with self._lock:
                self._engine = self._engine or connecting.connect(self)
            with connecting.transaction(self._engine, writes) as db:
                yield db
