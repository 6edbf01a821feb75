"""Which jobs may start now, and which workers are there to do them."""

import os
from collections import Counter

from sqlalchemy import Connection, delete, or_, select

from diffproof.store import jobs
from diffproof.store.jobs import OPEN, J, Job
from diffproof.store.schema import put
from diffproof.store.server_schema import workers

WINDOW = 60  # Seconds.
BATCH = 50


def ready(db: Connection, now: float, per_repository: int, per_installation: int) -> list[Job]:
    """The jobs that are due, within the rate limits, and not behind another of their series."""
    recent = db.execute(select(J.repository, J.installation).where(J.admitted > now - WINDOW)).all()
    repositories = Counter(row.repository for row in recent)
    installations = Counter(row.installation for row in recent)
    unlimited = or_(J.admitted.is_not(None), J.state != "queued")
    limited = or_(
        J.repository.in_([key for key, n in repositories.items() if n >= per_repository]),
        J.installation.in_([key for key, n in installations.items() if n >= per_installation]),
    )
    # A superseded job may wait long for a model, and must not hold up the one that replaced it.
    taken = select(J.series).where(J.workflow.is_not(None), J.series.is_not(None))
    busy = set(db.scalars(taken.where(J.state.in_(OPEN))))
    due = select(*jobs.FIELDS).where(J.due <= now, J.workflow.is_(None), or_(unlimited, ~limited))
    due = due.where(or_(J.series.is_(None), J.series.not_in(busy)))
    chosen = []
    for job in (Job(**row._asdict()) for row in db.execute(due.order_by(J.due).limit(BATCH))):
        full = repositories[job.repository] >= per_repository
        full = full or installations[job.installation] >= per_installation
        if job.series in busy or (_is_new(job) and full):
            continue
        repositories[job.repository] += _is_new(job)
        installations[job.installation] += _is_new(job)
        busy |= {job.series} if job.series else set()
        chosen.append(job)
    return chosen


def dispatch(db: Connection, job: Job, now: float) -> str:
    """Name the workflow that will have the job."""
    workflow = f"{job.id}-{os.urandom(4).hex()}"
    admitted = now if _is_new(job) else job.admitted
    jobs.change(db, job.id, workflow=workflow, dispatched=now, due=None, admitted=admitted)
    return workflow


def beat(db: Connection, worker: str, now: float) -> None:
    put(db, workers, id=worker, seen=now)


def heartbeats(db: Connection) -> dict[str, float]:
    return {row.id: row.seen for row in db.execute(select(workers))}


def forget(db: Connection, worker: str) -> None:
    db.execute(delete(workers).where(workers.c.id == worker))


def _is_new(job: Job) -> bool:
    return job.state == "queued" and job.admitted is None
