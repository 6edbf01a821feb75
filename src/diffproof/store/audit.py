"""Who did what on the server. Entries are only ever added."""

import time

from msgspec import Struct
from sqlalchemy import Connection, insert, select

from diffproof.core.redaction import redact
from diffproof.store.repositories import Scope, within
from diffproof.store.server_schema import audit

A = audit.c


class Entry(Struct, frozen=True):
    number: int
    at: float
    actor: str
    action: str
    repository: str  # Its key. Only admins see an entry without one.
    subject: str
    detail: str


def add(
    db: Connection,
    actor: str,
    action: str,
    repository: str = "",
    subject: str = "",
    detail: str = "",
) -> None:
    row = {"at": time.time(), "actor": actor, "action": action, "repository": repository}
    db.execute(insert(audit), row | {"subject": redact(subject), "detail": redact(detail)})


def page(db: Connection, scope: Scope, before: int | None, size: int) -> list[Entry]:
    found = select(audit).where(within(A.repository, scope))
    found = found.where(A.number < before) if before else found
    return [Entry(*row) for row in db.execute(found.order_by(A.number.desc()).limit(size))]
