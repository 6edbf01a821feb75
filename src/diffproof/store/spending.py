"""What each account has spent or reserved on each day: millionths of a dollar, or tokens."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, func, select

from diffproof.store.schema import add_up
from diffproof.store.server_schema import spending

S = spending.c


def spent(db: Connection, account: str, day: str | None = None) -> int:
    found = select(func.sum(S.micros)).where(S.account == account)
    return int(db.scalar(found.where(S.day == day) if day else found) or 0)


def charge(db: Connection, day: str, amount: int, limits: Mapping[str, int | None]) -> bool:
    """Charge every account, or none if one of them would pass its limit."""
    accounts = sorted(limits)  # Rows are locked in one order.
    for account in accounts:
        add_up(db, spending, account=account, day=day, micros=amount)
    capped = {account: limit for account, limit in limits.items() if limit is not None}
    if amount <= 0 or all(spent(db, account, day) <= cap for account, cap in capped.items()):
        return True
    for account in accounts:
        add_up(db, spending, account=account, day=day, micros=-amount)
    return False


def prune(db: Connection, before: str) -> None:
    """Only the caps read these. The cost history is kept apart, for good."""
    db.execute(delete(spending).where(S.day < before))
