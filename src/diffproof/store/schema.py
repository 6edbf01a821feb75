"""The tables as they are today. Only a migration creates or alters one, and holds its indexes."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Dialect,
    Double,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)
from sqlalchemy.dialects import sqlite


class Words(TypeDecorator[str]):
    """Text without what a driver would refuse: NUL, and bytes that were not UTF-8."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "").encode(errors="replace").decode()


metadata = MetaData()


def table(name: str, key: Mapping[str, Any], /, **columns: Any) -> Table:
    keys = (Column(column, kind, primary_key=True) for column, kind in key.items())
    return Table(name, metadata, *keys, *(Column(c, kind) for c, kind in columns.items()))


repositories = table("repositories", {"key": Words}, name=Words, path=Words, memory_branch=Words)

# Narrow, so that filtering many is quick. What only one review's page needs is in `reports`.
reviews = table(
    "reviews",
    {"id": Words},
    repository=Words,
    started=Double,
    status=Words,  # The gate's, or "running" or "interrupted".
    interface=Words,
    title=Words,
    mode=Words,
    model=Words,
    change=Words,
    pull_request=BigInteger,
    head=Words,
    score=Double,
    findings=Integer,
    cost_usd=Double,
    seconds=Double,
)
# Both are JSON, compressed with zlib. A review has finished exactly when it has a row here.
reports = table("reports", {"review": Words}, report=LargeBinary, diff=LargeBinary)
events = table("events", {"review": Words, "at": BigInteger}, kind=Words, step=Words, detail=Words)

# One row for a finding, however many reviews repeat it.
findings = table(
    "findings",
    {"repository": Words, "id": Words},
    day=Words,  # When it was first seen.
    rule=Words,
    category=Words,
    severity=Words,
    path=Words,
    title=Words,
    state=Words,  # "open", "fixed" or "dismissed".
    review=Words,  # The last one that saw it.
    series=Words,  # Reviews of one series would all see it, unless it was fixed.
    cause=Words,  # The changed file behind it.
)
feedback = table(
    "feedback",
    {"repository": Words, "finding": Words},
    verdict=Words,
    rule=Words,
    category=Words,
    path=Words,
    title=Words,
    comment=Words,
    author=Words,
    at=Double,
)

# Totals by UTC day, kept up as reviews arrive, so that no page adds up the reviews themselves.
daily_reviews = table(
    "daily_reviews",
    {"day": Words, "repository": Words, "status": Words, "model": Words},  # "" if none was called.
    reviews=BigInteger,
    seconds=Double,
    output_tokens=BigInteger,
)
daily_spend = table(
    "daily_spend",
    {"day": Words, "repository": Words, "model": Words, "stage": Words},
    calls=BigInteger,
    cache_hits=BigInteger,
    input_tokens=BigInteger,
    output_tokens=BigInteger,
    cost_usd=Double,
)
daily_findings = table(
    "daily_findings",
    {"day": Words, "repository": Words, "rule": Words, "category": Words},
    open=BigInteger,
    fixed=BigInteger,
    dismissed=BigInteger,
)

notes = table(
    "notes",
    {"number": Integer},
    repository=Words,
    branch=Words,
    id=Words,
    type=Words,
    text=Words,
    path=Words,
    topic=Words,
    origin=Words,
    change=Words,
    finding=Words,
    held=Boolean,
    contradicts=Words,
    created=Double,
    used=Double,
    terms=Words,  # What the full-text index holds.
    copied_from=Words,  # The memory branch that had it when this one was made.
)
note_branches = table("note_branches", {"repository": Words, "name": Words}, created=Double)
note_snapshots = table(
    "note_snapshots",
    {"repository": Words, "name": Words},
    branch=Words,
    created=Double,
    size=Integer,
    notes=LargeBinary,  # JSON, compressed with zlib.
)


def upsert(db: Connection, into: Table) -> Any:
    """An INSERT that takes `on_conflict_do_...`, which both databases spell alike."""
    if db.dialect.name == "sqlite":
        return sqlite.insert(into)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(into)


def put(db: Connection, into: Table, /, **row: object) -> None:
    """Insert a row, or set these columns of the one that has its key."""
    insert = upsert(db, into)
    changes = {name: insert.excluded[name] for name in row if not into.c[name].primary_key}
    db.execute(insert.on_conflict_do_update(index_elements=into.primary_key, set_=changes), row)


def add_up(db: Connection, into: Table, /, **row: object) -> None:
    """Insert a row, or add its figures to the one that has its key."""
    insert = upsert(db, into)
    sums = {c.name: c + insert.excluded[c.name] for c in into.c if not c.primary_key}
    statement = insert.on_conflict_do_update(index_elements=into.primary_key, set_=sums)
    db.execute(statement, dict.fromkeys(sums, 0) | row)
