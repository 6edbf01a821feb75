"""The server's jobs. A job's row says what is left to do, so any worker can go on with it."""

import time
from collections.abc import Collection
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select, update

from diffproof.store.records import Project
from diffproof.store.schema import events, reports, repositories, reviews, upsert
from diffproof.store.server_schema import jobs

State = Literal[
    "queued",
    "running",
    "awaiting_approval",
    "publishing",
    "done",
    "skipped",
    "failed",
    "superseded",
    "rejected",
    "expired",
]
BUSY: tuple[State, ...] = ("queued", "running", "publishing")
OPEN: tuple[State, ...] = (*BUSY, "awaiting_approval")
QUEUE_LOCK = 0x6A6F6273
J = jobs.c


class Job(Struct, frozen=True, kw_only=True):
    id: str
    kind: str
    state: State = "queued"
    repository: str
    installation: int
    series: str | None = None  # Jobs of one series, such as a pull request's, take turns.
    head: str | None = None
    correlation: str
    created: float
    due: float | None = None  # When a worker should next look at it.
    workflow: str | None = None  # The one that has it now.
    dispatched: float | None = None
    admitted: float | None = None  # When it passed the rate limits.
    attempts: int = 0
    expires: float | None = None
    detail: str = ""  # Its progress, or why it ended as it did.
    url: str = ""
    decision: str | None = None
    decided_by: str | None = None
    decided_at: float | None = None
    note: str | None = None


FIELDS = [J[name] for name in Job.__struct_fields__]


def lock(db: Connection) -> None:
    """Begin a write with this to add or admit jobs. SQLite's writers take turns anyway."""
    if db.dialect.name == "postgresql":
        db.execute(select(func.pg_advisory_xact_lock(QUEUE_LOCK)))


def add(db: Connection, job: Job, **columns: bytes) -> None:
    """With its `request`, or if it was done elsewhere, its `result`."""
    db.execute(insert(jobs), asdict(job) | columns)


def announce(db: Connection, job: Job, project: Project, **summary: object) -> None:
    """Put a review in the history before it has begun."""
    db.execute(upsert(db, repositories).on_conflict_do_nothing(), asdict(project))
    row = {"id": job.id, "repository": project.key, "started": job.created, "status": "queued"}
    db.execute(insert(reviews), row | {"interface": "server", "head": job.head} | summary)


def mark(db: Connection, job_id: str, kind: str, step: str, detail: str = "") -> None:
    """Add to a review's trace what happens before or after the review itself."""
    row = {"at": time.time_ns() // 1000, "kind": kind, "step": step, "detail": detail}
    db.execute(upsert(db, events).on_conflict_do_nothing(), {"review": job_id, **row})


def get(db: Connection, job_id: str) -> Job | None:
    return next(iter(where(db, J.id == job_id)), None)


def where(db: Connection, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Job]:
    """Newest first."""
    found = select(*FIELDS).where(*conditions).order_by(J.created.desc()).limit(limit)
    return [Job(**row._asdict()) for row in db.execute(found)]


def stored(db: Connection, job_id: str, column: Literal["request", "result"]) -> bytes | None:
    found: bytes | None = db.scalar(select(J[column]).where(J.id == job_id))
    return found


def change(db: Connection, job_id: str, **fields: Any) -> None:
    db.execute(update(jobs).where(J.id == job_id), fields)


def move(db: Connection, job_id: str, origins: Collection[State], to: State, **fields: Any) -> bool:
    """Change a job's state, unless someone else has since. This settles every race."""
    moved = update(jobs).where(J.id == job_id, J.state.in_(origins))
    if not db.execute(moved, {"state": to, **fields}).rowcount:
        return False
    if to not in OPEN:
        unfinished = ~exists().where(reports.c.review == job_id)
        db.execute(
            update(reviews).where(reviews.c.id == job_id, unfinished), {"status": "interrupted"}
        )
    return True


def supersede(db: Connection, why: str, *which: ColumnElement[bool]) -> None:
    """End open jobs. Each gets one more turn, to conclude its check run."""
    for job in where(db, J.state.in_(OPEN), *which):
        move(db, job.id, OPEN, "superseded", detail=why, due=time.time(), attempts=0)


def prune(db: Connection, kinds: Collection[str], before: float) -> None:
    db.execute(delete(jobs).where(J.kind.in_(kinds), J.created < before, J.request.is_(None)))


def counts(db: Connection) -> dict[str, int]:
    found = select(J.state, func.count()).where(J.state.in_(OPEN)).group_by(J.state)
    return dict.fromkeys(OPEN, 0) | {row[0]: row[1] for row in db.execute(found)}
