"""A repository's memory, and feedback on its findings."""

import time
from typing import Annotated

from msgspec import Meta, Struct

from diffproof.app.learning import feedback
from diffproof.app.learning.memory import Memory
from diffproof.server.errors import found
from diffproof.server.service import Service
from diffproof.server.viewer import Viewer
from diffproof.store import audit, history, versions
from diffproof.store.feedback import Feedback
from diffproof.store.records import Note, NoteType, Verdict
from diffproof.store.versions import Snapshot


class NewNote(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    text: str
    type: NoteType = "learning"
    path: str | None = None
    topic: str | None = None


class Judgement(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    finding: str
    verdict: Verdict
    comment: Annotated[str, Meta(max_length=2000)] = ""


def memory_of(service: Service, viewer: Viewer, repository: str, write: bool = False) -> Memory:
    service.catch_up()
    with service.store.reading() as db:
        return Memory(service.store, viewer.project(db, repository, write))


def add(service: Service, viewer: Viewer, repository: str, new: NewNote) -> Note:
    memory = memory_of(service, viewer, repository, write=True)
    origin = f"added by {viewer.name}"
    note = memory.add(
        Note(text=new.text, type=new.type, path=new.path, topic=new.topic, origin=origin)
    )
    _record(memory, viewer, "added a note", note.id)
    return note


def delete(service: Service, viewer: Viewer, repository: str, note_id: str) -> None:
    memory = memory_of(service, viewer, repository, write=True)
    note = memory.get(note_id)
    memory.delete(note)
    _record(memory, viewer, "deleted a note", note.id)


def snapshots(service: Service, viewer: Viewer, repository: str) -> list[Snapshot]:
    with memory_of(service, viewer, repository).reading() as (db, shelf):
        return versions.snapshots(db, shelf.repository)


def snapshot(service: Service, viewer: Viewer, repository: str, name: str) -> Snapshot:
    with memory_of(service, viewer, repository, write=True).writing() as (db, shelf):
        audit.add(db, viewer.name, "took a snapshot", shelf.repository, name)
        return versions.snapshot(db, shelf, name, time.time())


def roll_back(service: Service, viewer: Viewer, repository: str, name: str) -> Snapshot:
    """Returns a snapshot of the notes that were replaced."""
    with memory_of(service, viewer, repository, write=True).writing() as (db, shelf):
        audit.add(db, viewer.name, "rolled memory back", shelf.repository, name)
        return versions.rollback(db, shelf, name, time.time())


def give_feedback(service: Service, viewer: Viewer, review_id: str, given: Judgement) -> Feedback:
    with service.store.reading() as db:
        key = found(history.summary(db, viewer.scope, review_id), "review").repository
    memory = memory_of(service, viewer, key, write=True)
    kept = feedback.give(
        service.store, memory.project, given.finding, given.verdict, given.comment, viewer.name
    )
    _record(memory, viewer, f"{given.verdict} a finding", kept.finding)
    return kept


def _record(memory: Memory, viewer: Viewer, action: str, subject: str) -> None:
    with memory.store.writing() as db:
        audit.add(db, viewer.name, action, memory.project.key, subject)
