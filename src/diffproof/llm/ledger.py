"""What all reviews have spent on each day, in millionths of a dollar."""

from contextlib import closing
from pathlib import Path
from typing import Protocol

from diffproof.core.errors import BudgetError


class Ledger(Protocol):
    """A day is a UTC date, "2027-01-31". Raises BudgetError if a limit cannot be checked."""

    def spent(self, day: str) -> int: ...

    def add(self, day: str, amount: int, limit: int | None = None) -> bool:
        """Add in one atomic step, unless the total would pass the limit. A refund is negative."""


class FileLedger:
    """Shared by the user's processes, through SQLite's locks."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def spent(self, day: str) -> int:
        return self._add(day, 0, None)[1]

    def add(self, day: str, amount: int, limit: int | None = None) -> bool:
        try:
            return self._add(day, amount, limit)[0]
        except BudgetError:
            if limit is not None:
                raise
            return True  # With no limit to keep, a read-only home folder need not stop a review.

    def _add(self, day: str, amount: int, limit: int | None) -> tuple[bool, int]:
        import sqlite3

        try:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._file, timeout=30)) as db, db:
                if limit is None:  # Only a reservation under a cap is worth waiting for the disk.
                    db.execute("PRAGMA synchronous = OFF")
                db.execute("BEGIN IMMEDIATE")
                db.execute("CREATE TABLE IF NOT EXISTS spend (day TEXT PRIMARY KEY, micros INT)")
                row = db.execute("SELECT micros FROM spend WHERE day = ?", (day,)).fetchone()
                total = row[0] if row else 0
                fits = limit is None or total + amount <= limit
                if fits and amount:
                    db.execute("REPLACE INTO spend VALUES (?, ?)", (day, total + amount))
                return fits, total
        except (OSError, sqlite3.Error) as error:
            raise BudgetError(
                f"The daily cap cannot be checked in {self._file}: {error}.",
                "Make that file writable, delete it if it is damaged, or unset `daily_budget_usd`.",
            ) from error
