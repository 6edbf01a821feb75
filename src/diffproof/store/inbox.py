"""Webhook deliveries, kept from before they are acknowledged until they have become jobs."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, delete, func, select, update

from diffproof.store.schema import upsert
from diffproof.store.server_schema import inbox

WAITING = inbox.c.body.is_not(None)


class Delivery(Struct, frozen=True, kw_only=True):
    digest: str  # Of the body, which alone is signed.
    delivery: str
    event: str
    received: float
    body: bytes


def add(db: Connection, deliveries: Sequence[Delivery]) -> None:
    """A repeat changes nothing."""
    rows = sorted(map(asdict, deliveries), key=lambda row: row["digest"])
    db.execute(upsert(db, inbox).on_conflict_do_nothing(), rows)


def oldest(db: Connection, limit: int) -> list[Delivery]:
    found = select(inbox).where(WAITING).order_by(inbox.c.received).limit(limit)
    return [Delivery(**row._asdict()) for row in db.execute(found)]


def erase(db: Connection, deliveries: Sequence[Delivery]) -> None:
    read = inbox.c.digest.in_([delivery.digest for delivery in deliveries])
    db.execute(update(inbox).where(read), {"body": None})


def depth(db: Connection) -> int:
    return db.scalar(select(func.count()).select_from(inbox).where(WAITING)) or 0


def prune(db: Connection, before: float) -> None:
    db.execute(delete(inbox).where(inbox.c.received < before, ~WAITING))
