"""Branches and snapshots of a repository's memory. They have nothing to do with git's."""

import re
from itertools import count

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, delete, func, insert, or_, select, update

from diffproof.core.errors import UsageError, unknown_name
from diffproof.core.redaction import redact
from diffproof.store import contradictions, notes
from diffproof.store.notes import MAIN, N, Shelf
from diffproof.store.packing import pack, unpack
from diffproof.store.records import Note
from diffproof.store.schema import note_branches, note_snapshots, repositories

NAME = re.compile(r"\w[\w./:-]{0,79}")
B, S = note_branches.c, note_snapshots.c


class Branch(Struct, frozen=True):
    name: str
    notes: int
    current: bool


class Snapshot(Struct, frozen=True):
    name: str
    branch: str
    created: float
    notes: int


class Merged(Struct, frozen=True):
    added: int
    contradictions: list[tuple[Note, Note]]  # What was there, and what came.


def branches(db: Connection, shelf: Shelf) -> list[Branch]:
    key = shelf.repository
    counted = select(N.branch, func.count()).where(N.repository == key).group_by(N.branch)
    sizes = {name: size for name, size in db.execute(counted)}  # noqa: C416 - a result has `keys`
    return [Branch(name, sizes.get(name, 0), name == shelf.branch) for name in _names(db, key)]


def switch(db: Connection, shelf: Shelf, name: str, now: float) -> tuple[Branch, bool]:
    """Make a branch the current one. Returns it, and whether it is new: then it is a copy."""
    key = shelf.repository
    if new := name not in _names(db, key):
        db.execute(insert(note_branches).values(repository=key, name=_checked(name), created=now))
        notes.insert_all(db, Shelf(key, name), notes.where(db, shelf), copied_from=shelf.branch)
    db.execute(update(repositories).where(repositories.c.key == key), {"memory_branch": name})
    return next(one for one in branches(db, Shelf(key, name)) if one.current), new


def delete_branch(db: Connection, shelf: Shelf, name: str) -> None:
    doomed = _branch(db, shelf, name)
    if name in (MAIN, shelf.branch):
        raise UsageError(f"'{name}' is the main or the current branch.", "Switch to another.")
    notes.remove(db, doomed)
    db.execute(delete(note_branches).where(B.repository == shelf.repository, B.name == name))


def merge(db: Connection, shelf: Shelf, name: str) -> Merged:
    """Add what another branch has learnt. Nothing is deleted or overwritten."""
    source = _branch(db, shelf, name)
    ours = notes.where(db, shelf)
    # What it copied from us and we lack, we have deleted since.
    theirs = notes.where(db, source, or_(N.copied_from.is_(None), N.copied_from != shelf.branch))
    known = {note.id for note in ours}
    new = [replace(note, contradicts=None) for note in theirs if note.id not in known]
    notes.insert_all(db, shelf, new)
    clashes = contradictions.between(ours, new)
    for pair in clashes:
        for one, other in (pair, pair[::-1]):
            notes.flag(db, shelf, one.id, other.id)
    return Merged(len(new), clashes)


def snapshots(db: Connection, key: str) -> list[Snapshot]:
    found = select(S.name, S.branch, S.created, S.size).where(S.repository == key)
    return [Snapshot(*row) for row in db.execute(found.order_by(S.created))]


def snapshot(db: Connection, shelf: Shelf, name: str, now: float) -> Snapshot:
    if name in [taken.name for taken in snapshots(db, shelf.repository)]:
        raise UsageError(f"There is already a snapshot '{name}'.", "Choose another name.")
    kept = notes.where(db, shelf)
    row = {"name": _checked(name), "branch": shelf.branch, "created": now, "size": len(kept)}
    db.execute(insert(note_snapshots).values(repository=shelf.repository, notes=pack(kept), **row))
    return Snapshot(name, shelf.branch, now, len(kept))


def find_snapshot(db: Connection, key: str, name: str) -> Snapshot:
    taken = {found.name: found for found in snapshots(db, key)}
    if not taken:
        raise UsageError("There is no snapshot.", "Take one before you change the notes.")
    if name not in taken:
        raise unknown_name("snapshot", name, taken)
    return taken[name]


def delete_snapshot(db: Connection, key: str, name: str) -> None:
    find_snapshot(db, key, name)
    db.execute(delete(note_snapshots).where(S.repository == key, S.name == name))


def rollback(db: Connection, shelf: Shelf, name: str, now: float) -> Snapshot:
    """Put a snapshot's notes in place of the current ones. Returns a snapshot of those."""
    find_snapshot(db, shelf.repository, name)
    data = db.execute(select(S.notes).where(S.repository == shelf.repository, S.name == name))
    restored = unpack(data.scalar_one(), list[Note])
    taken = {found.name for found in snapshots(db, shelf.repository)}
    free = next(new for n in count(1) if (new := f"before-rollback-{n}") not in taken)
    undo = snapshot(db, shelf, free, now)
    notes.remove(db, shelf)
    notes.insert_all(db, shelf, restored)
    return undo


def _names(db: Connection, key: str) -> list[str]:
    return [MAIN, *sorted(db.scalars(select(B.name).where(B.repository == key)))]


def _branch(db: Connection, shelf: Shelf, name: str) -> Shelf:
    if name not in (names := _names(db, shelf.repository)):
        raise unknown_name("memory branch", name, names)
    return Shelf(shelf.repository, name)


def _checked(name: str) -> str:
    if not NAME.fullmatch(name) or redact(name) != name:
        raise UsageError("That cannot be a name.", "Use up to 80 letters, digits and . / : - _")
    return name
