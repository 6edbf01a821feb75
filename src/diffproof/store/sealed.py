"""Every sealed value in the store, for checking and rotating the key."""

from collections.abc import Callable

from sqlalchemy import Connection, func, literal, select, update

from diffproof.store.server_schema import inbox, jobs, secrets, sessions
from diffproof.store.tenants import OWN

COLUMNS = (secrets.c.sealed, jobs.c.request, inbox.c.body, sessions.c.sealed)


def prefixes(db: Connection, length: int) -> set[bytes]:
    """How the values start. Sessions are left out: losing one only signs someone out."""
    starts = (select(func.substr(c, 1, length)).where(c.is_not(None)) for c in COLUMNS[:-1])
    return {bytes(start) for found in starts for start in db.scalars(found.distinct())}


def rewrite(db: Connection, renew: Callable[[int, bytes], bytes | None]) -> int:
    """`renew` gets each value with its installation, and gives None to leave it alone."""
    changed = 0
    for column in COLUMNS:
        table = column.table
        owner = table.c.get("installation", literal(OWN))
        found = select(owner.label("owner"), column.label("value"), *table.primary_key)
        for installation, value, *key in db.execute(found.where(column.is_not(None))).all():
            if renewed := renew(installation, value):
                row = [part == own for part, own in zip(table.primary_key, key, strict=True)]
                done = db.execute(
                    update(table).where(*row, column == value).values({column: renewed})
                )
                changed += done.rowcount
    return changed
