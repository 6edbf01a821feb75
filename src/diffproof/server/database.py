"""The store, for a process with many threads that write."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from diffproof.server.settings import ServerSettings
from diffproof.server.telemetry import log
from diffproof.store.access import PATIENCE, Store
from diffproof.store.connecting import address


class TakingTurns(Store):
    """SQLite's own writers poll for the lock, up to 100 ms apart, so a webhook's could starve."""

    def __init__(self, url: str | None) -> None:
        super().__init__(url)
        self._turn = threading.Lock()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        mine = self._turn.acquire(timeout=self.patience)  # If not, SQLite says what is wrong.
        try:
            with super().writing() as db:
                yield db
        finally:
            if mine:
                self._turn.release()


def open_store(settings: ServerSettings) -> Store:
    url = Store.local().url if settings.local else settings.database_url
    store = Store(url) if (url or "").startswith("postgres") else TakingTurns(url)
    log.info("Opening the database at %s, which has %d s to answer.", address(store), PATIENCE)
    return store
