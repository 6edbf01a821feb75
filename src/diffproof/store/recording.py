"""Move reviews from the spool into the database. Doing it twice, or twice at once, is harmless."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from msgspec.structs import asdict, replace
from sqlalchemy import Connection, insert, select, update
from sqlalchemy.exc import DBAPIError

from diffproof.store import jobs, notes, outcomes, spool
from diffproof.store.access import Store
from diffproof.store.packing import pack
from diffproof.store.records import Begun, Ended, day_of
from diffproof.store.repositories import listed, register
from diffproof.store.schema import (
    add_up,
    daily_reviews,
    daily_spend,
    events,
    put,
    reports,
    reviews,
    upsert,
)

BATCH = 25  # Reviews in a transaction: few enough that other writers hardly wait.
DOES_NOT_FIT = ("22", "54")  # PostgreSQL's classes of error for a bad value, and for a limit.


def drain(store: Store) -> None:
    """Take in every review that waits, and what the running ones have done so far."""
    take(store, spool.entries(store))


def take(store: Store, entries: Iterable[spool.Entry]) -> None:
    rest = iter(entries)
    while batch := list(islice(rest, BATCH)):
        with store.writing() as db:
            batch = _following_their_jobs(db, batch)
            # Locks are taken in one order, or two drains could each wait for the other.
            for project in sorted({entry.begun.project for entry in batch}, key=lambda p: p.key):
                register(db, project)
            taken = [entry for entry in batch if _try_to_record(db, entry)]
        for entry in taken:
            if not entry.running:
                with suppress(OSError):
                    entry.file.unlink()


def _following_their_jobs(db: Connection, batch: list[spool.Entry]) -> list[spool.Entry]:
    """A repository may have been renamed on GitHub since its review began."""
    hosted = [
        e.begun.id for e in batch if e.begun.interface == "server" and not e.begun.project.path
    ]
    keys = {job.id: job.repository for job in jobs.where(db, jobs.J.id.in_(hosted))}

    def followed(entry: spool.Entry) -> spool.Entry:
        key = keys.get(entry.begun.id)
        moved = listed(db, [key]) if key and key != entry.begun.project.key else []
        return replace(entry, begun=replace(entry.begun, project=moved[0])) if moved else entry

    return list(map(followed, batch))


def _try_to_record(db: Connection, entry: spool.Entry) -> bool:
    """One with a value that no column holds stays behind, and holds up no other."""
    try:
        with suppress(OverflowError, OSError, ValueError), db.begin_nested():
            _record(db, entry)
            return True
    except DBAPIError as error:
        if not (getattr(error.orig, "sqlstate", None) or "").startswith(DOES_NOT_FIT):
            raise
    return False


def _record(db: Connection, entry: spool.Entry) -> None:
    begun = entry.begun
    if db.scalar(select(reports.c.review).where(reports.c.review == begun.id)):
        return
    # Another drain may have seen this same attempt die since we read its file.
    died = select(reviews.c.started).where(reviews.c.id == begun.id, reviews.c.status != "running")
    if entry.running and db.scalar(died) == begun.at:
        return
    put(
        db,
        reviews,
        id=begun.id,
        repository=begun.project.key,
        started=begun.at,
        status="running" if entry.running else "interrupted",
        interface=begun.interface,
        title=begun.title,
        mode=begun.mode,
        change=begun.change,
        pull_request=begun.pull_request,
    )
    if entry.events:
        rows = [{"review": begun.id, "at": e.at, **asdict(e.event)} for e in entry.events]
        db.execute(upsert(db, events).on_conflict_do_nothing(), rows)
    if entry.ended:
        _finish(db, begun, entry.ended)


def _finish(db: Connection, begun: Begun, ended: Ended) -> None:
    review, usage = ended.review, ended.review.usage
    db.execute(
        insert(reports), {"review": begun.id, "report": pack(review), "diff": pack(ended.diff)}
    )
    summary = {
        "status": review.status,
        "title": review.title,
        "model": review.model,
        "head": review.head,
        "score": review.score,
        "findings": len(review.findings),
        "cost_usd": usage.cost_usd,
        "seconds": review.seconds,
    }
    db.execute(update(reviews).where(reviews.c.id == begun.id), summary)
    today = {"day": day_of(begun.at), "repository": begun.project.key}
    add_up(
        db,
        daily_reviews,
        **today,
        status=review.status,
        model=(review.model or "") if usage.calls else "",  # A cached answer says nothing of speed.
        reviews=1,
        seconds=review.seconds,
        output_tokens=usage.output_tokens,
    )
    for spend in usage.by_stage:
        figures = {name: value for name, value in asdict(spend).items() if name in daily_spend.c}
        add_up(db, daily_spend, **today, **figures)
    outcomes.track(db, begun, review)
    if ended.notes or ended.recalled:
        _remember(db, begun, ended)


def _remember(db: Connection, begun: Begun, ended: Ended) -> None:
    key, job = begun.project.key, jobs.get(db, begun.id)
    shelf = notes.current(db, key)
    notes.renew(db, shelf, ended.recalled, begun.at)
    if not job or job.kind != "pull":
        notes.learn(db, shelf, begun.change, ended.notes)
    elif job.state in jobs.OPEN:  # It has yet to pass the approval gate.
        notes.insert_all(db, notes.aside(key, job.id), ended.notes)
