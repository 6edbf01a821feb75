"""Which repository on GitHub a key stands for. A key comes from a name, and names change hands."""

import os
import time

from msgspec import Struct
from sqlalchemy import Connection, delete, func, insert, select, update

from diffproof.store import code, schema
from diffproof.store import server_schema as server
from diffproof.store.records import Project

KNOWN, R = server.identities.c, schema.repositories.c
# Every table with a `repository` column.
SCOPED = (
    *(schema.reviews, schema.findings, schema.feedback, code.files, code.passages),
    *(schema.daily_reviews, schema.daily_spend, schema.daily_findings),
    *(schema.notes, schema.note_branches, schema.note_snapshots),
    *(server.jobs, server.policies, server.secrets, server.audit),
)


class Identity(Struct, frozen=True):
    """GitHub's ids. Under another owner it is another identity, with a key of its own."""

    id: int
    owner: int


def keys_by_owner(db: Connection, repository_id: int) -> dict[int, str]:
    """The earliest owner comes first."""
    found = select(KNOWN.owner, KNOWN.key).where(KNOWN.id == repository_id).order_by(KNOWN.since)
    return {row.owner: row.key for row in db.execute(found)}


def by_name(db: Connection, installation: int) -> dict[str, Identity]:
    hosted = server.hosted.c
    found = select(hosted.name, KNOWN.id, KNOWN.owner).where(hosted.key == KNOWN.key)
    rows = db.execute(found.where(hosted.installation == installation))
    return {row.name: Identity(row.id, row.owner) for row in rows}


def is_taken(db: Connection, key: str) -> bool:
    return db.scalar(select(KNOWN.id).where(KNOWN.key == key)) is not None


def add(db: Connection, identity: Identity, key: str) -> None:
    row = {"id": identity.id, "owner": identity.owner, "key": key, "since": time.time()}
    db.execute(insert(server.identities), row)


def set_aside(db: Connection, key: str) -> None:
    """Free a key. What it had gets one that no name leads to, so only admins see it."""
    name = db.scalar(select(R.name).where(R.key == key))
    db.execute(delete(server.hosted).where(server.hosted.c.key == key))
    move(db, key, Project(os.urandom(8).hex(), f"{name} (earlier)"))


def move(db: Connection, key: str, to: Project) -> None:
    """All that is kept under a key. The new one must be free."""
    for named in (schema.repositories, server.hosted):
        db.execute(update(named).where(named.c.key == key), {"key": to.key, "name": to.name})
    db.execute(update(server.identities).where(KNOWN.key == key), {"key": to.key})
    series, account = server.jobs.c.series, server.spending.c.account
    for column, holds in ((series, series.startswith(key)), (account, account.endswith(key))):
        renamed = {column: func.replace(column, key, to.key)}
        db.execute(update(column.table).where(holds).values(renamed))
    for table in SCOPED:
        db.execute(update(table).where(table.c.repository == key), {"repository": to.key})
