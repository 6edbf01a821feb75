"""The notes on one memory branch of one repository."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Connection, and_, delete, func, select, update

from diffproof.store import words
from diffproof.store.records import DAY, FULL_DAYS, GONE_DAYS, Note
from diffproof.store.schema import feedback, notes, repositories, upsert

MAIN = "main"
N = notes.c
FIELDS = [N[name] for name in Note.__struct_fields__]


class Shelf(Struct, frozen=True):
    repository: str
    branch: str = MAIN

    @property
    def holds(self) -> ColumnElement[bool]:
        return and_(N.repository == self.repository, N.branch == self.branch)


class Stats(Struct, frozen=True, kw_only=True):
    total: int
    by_type: dict[str, int]
    fading: int = 0
    faded: int = 0
    held: int = 0
    contradicted: int = 0


def current(db: Connection, key: str) -> Shelf:
    branch = select(repositories.c.memory_branch).where(repositories.c.key == key)
    return Shelf(key, db.scalar(branch) or MAIN)


def aside(key: str, review_id: str) -> Shelf:
    """Where a review's notes wait until it may be posted. No branch has a space in its name."""
    return Shelf(key, f"review {review_id}")


def as_note(row: Iterable[Any]) -> Note:
    """From a row that starts with FIELDS."""
    return Note(**dict(zip(Note.__struct_fields__, row, strict=False)))


def where(db: Connection, shelf: Shelf, *conditions: ColumnElement[bool]) -> list[Note]:
    found = select(*FIELDS).where(shelf.holds, *conditions)
    return sorted(map(as_note, db.execute(found)), key=lambda note: (note.created, note.id))


def newest(
    db: Connection, shelf: Shelf, limit: int | None, kind: str | None = None, offset: int = 0
) -> list[Note]:
    found = select(*FIELDS).where(shelf.holds, *([N.type == kind] if kind else []))
    page = found.order_by(N.created.desc(), N.number.desc()).limit(limit).offset(offset)
    return [as_note(row) for row in db.execute(page)]


def starting_with(db: Connection, shelf: Shelf, prefix: str) -> list[Note]:
    return where(db, shelf, N.id.between(prefix.ljust(12, "0"), prefix.ljust(12, "f")))


def insert_all(
    db: Connection, shelf: Shelf, new: Iterable[Note], copied_from: str | None = None
) -> None:
    """As they are, but for any whose text is already there."""
    place = asdict(shelf) | {"copied_from": copied_from}
    if rows := [asdict(note) | place | {"terms": " ".join(words.indexed(note))} for note in new]:
        db.execute(upsert(db, notes).on_conflict_do_nothing(), rows)


def add(db: Connection, shelf: Shelf, note: Note) -> None:
    """It takes the place of a note with the same text or on the same topic."""
    remove(db, shelf, N.id == note.id)
    if note.topic:
        remove(db, shelf, N.topic == note.topic)
    insert_all(db, shelf, [note])


def learn(db: Connection, shelf: Shelf, change: str, learnt: Sequence[Note]) -> None:
    """Keep what a review of `change` found. What is known already is only renewed."""
    # Merging vouches for the last push, not for one that was overwritten.
    remove(db, shelf, N.change == change, N.held)
    rejected = select(feedback.c.finding).where(
        feedback.c.repository == shelf.repository, feedback.c.verdict == "rejected"
    )
    for note in learnt:
        if note.finding and db.scalar(rejected.where(feedback.c.finding == note.finding)):
            continue
        same = where(db, shelf, N.id == note.id)
        same += where(db, shelf, N.finding == note.finding) if note.finding else []
        trusted = [known.id for known in same if not known.held]
        if not note.held:
            renew(db, shelf, trusted, note.used)
        if not trusted and not (same and note.held):
            for known in same:
                remove(db, shelf, N.id == known.id)
            add(db, shelf, note)


def take_in(db: Connection, key: str, review_id: str) -> None:
    """Learn the notes that were put aside."""
    if waiting := where(db, aside(key, review_id)):
        learn(db, current(db, key), waiting[0].change or "", waiting)
        remove(db, aside(key, review_id))


def renew(db: Connection, shelf: Shelf, ids: Sequence[str], now: float) -> None:
    if ids:
        db.execute(update(notes).where(shelf.holds, N.id.in_(ids), N.used < now), {"used": now})


def remove(db: Connection, shelf: Shelf, *conditions: ColumnElement[bool]) -> int:
    deleted = delete(notes).where(shelf.holds, *conditions).returning(N.contradicts)
    others = db.scalars(deleted).all()
    # Deleting one side settles a contradiction.
    for other in filter(None, others):
        db.execute(update(notes).where(shelf.holds, N.id == other), {"contradicts": None})
    return len(others)


def accept(db: Connection, shelf: Shelf, note_id: str) -> None:
    db.execute(update(notes).where(shelf.holds, N.id == note_id), {"held": False})


def release(db: Connection, key: str, change: str) -> int:
    """Let the notes of an outside change be recalled, on every branch. Returns how many."""
    theirs = update(notes).where(N.repository == key, N.change == change, N.held)
    return db.execute(theirs, {"held": False}).rowcount


def held_changes(db: Connection, key: str) -> set[str]:
    """Those whose notes wait for a merge."""
    return set(db.scalars(select(N.change).where(N.repository == key, N.held).distinct()))


def stats(db: Connection, shelf: Shelf, now: float) -> Stats:
    faded = N.used <= now - GONE_DAYS * DAY
    fading = and_(N.used < now - FULL_DAYS * DAY, ~faded)
    flags = {"fading": fading, "faded": faded, "held": N.held}
    flags["contradicted"] = N.contradicts.is_not(None)
    counts = (func.count().filter(flag).label(name) for name, flag in flags.items())
    by_type = select(N.type, func.count(), *counts).where(shelf.holds).group_by(N.type)
    rows = db.execute(by_type.order_by(N.type)).all()
    totals = {name: sum(getattr(row, name) for row in rows) for name in flags}
    return Stats(total=sum(r[1] for r in rows), by_type={r[0]: r[1] for r in rows}, **totals)


def flag(db: Connection, shelf: Shelf, note_id: str, contradicts: str) -> None:
    db.execute(update(notes).where(shelf.holds, N.id == note_id), {"contradicts": contradicts})
