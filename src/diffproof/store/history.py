"""Read the reviews back. Drain the spool first to see the latest, and those still running."""

from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Select, select, tuple_

from diffproof.core.events import Event
from diffproof.core.review import Review
from diffproof.store.packing import unpack
from diffproof.store.records import FileDiff, Happened
from diffproof.store.repositories import Scope, within
from diffproof.store.schema import events, reports, repositories, reviews

R = reviews.c


class Summary(Struct, frozen=True, kw_only=True):
    """A row of the history. What only a finished review knows is None until then."""

    id: str
    repository: str
    repository_name: str
    started: float
    status: str
    interface: str
    title: str
    mode: str
    model: str | None
    change: str | None
    pull_request: int | None
    head: str | None
    score: float | None
    findings: int | None
    cost_usd: float | None
    seconds: float | None


class Filter(Struct, frozen=True, kw_only=True):
    status: str | None = None
    mode: str | None = None
    interface: str | None = None
    pull_request: int | None = None


class Detail(Struct, frozen=True):
    summary: Summary
    review: Review | None
    diff: tuple[FileDiff, ...]
    trace: list[Happened]


def page(
    db: Connection, scope: Scope, only: Filter | None = None, before: str = "", size: int = 50
) -> list[Summary]:
    """Newest first. For the next page, `before` is the id of this one's last review."""
    chosen = select(R.id).where(within(R.repository, scope))
    for name in Filter.__struct_fields__:
        if (value := getattr(only, name, None)) is not None:
            chosen = chosen.where(R[name] == value)
    if last := before and summary(db, scope, before):
        chosen = chosen.where(tuple_(R.started, R.id) < (last.started, last.id))
    order = (R.started.desc(), R.id.desc())
    ids = db.scalars(chosen.order_by(*order).limit(size)).all()
    rows = db.execute(_summaries().where(R.id.in_(ids)).order_by(*order))
    return [Summary(**row._asdict()) for row in rows]


def summary(db: Connection, scope: Scope, review_id: str) -> Summary | None:
    row = db.execute(_summaries().where(R.id == review_id, within(R.repository, scope))).first()
    return Summary(**row._asdict()) if row else None


def detail(db: Connection, scope: Scope, review_id: str) -> Detail | None:
    if not (found := summary(db, scope, review_id)):
        return None
    row = db.execute(select(reports).where(reports.c.review == review_id)).first()
    review = unpack(row.report, Review) if row else None
    diff = unpack(row.diff, tuple[FileDiff, ...]) if row else ()
    return Detail(found, review, diff, trace(db, scope, review_id))


def trace(db: Connection, scope: Scope, review_id: str, after: int = 0) -> list[Happened]:
    """To follow a running review, ask again with the `at` of the last event."""
    e = events.c
    found = select(e.at, e.kind, e.step, e.detail).join_from(events, reviews, R.id == e.review)
    found = found.where(e.review == review_id, e.at > after, within(R.repository, scope))
    return [Happened(at, Event(*event)) for at, *event in db.execute(found.order_by(e.at))]


def _summaries() -> Select[Any]:
    named = select(reviews, repositories.c.name.label("repository_name"))
    return named.join_from(reviews, repositories, repositories.c.key == R.repository)
