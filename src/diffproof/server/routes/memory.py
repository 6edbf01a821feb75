"""A repository's notes, snapshots and feedback."""

from msgspec import Struct

from diffproof.app.learning import feedback
from diffproof.server import notes
from diffproof.server.access import Server, Who
from diffproof.server.api import Api, Size
from diffproof.store.feedback import Feedback
from diffproof.store.records import Note, NoteType
from diffproof.store.versions import Snapshot

api = Api("memory")


class Named(Struct, frozen=True, forbid_unknown_fields=True):
    name: str


@api.route("GET /repositories/{key}/memory")
def list_notes(
    service: Server,
    viewer: Who,
    key: str,
    q: str = "",
    type: NoteType | None = None,
    size: Size = 50,
) -> list[Note]:
    """The notes that match `q`, or the newest."""
    memory = notes.memory_of(service, viewer, key)
    return memory.search(q, size, type) if q.strip() else memory.newest(size, type)


@api.route("POST /repositories/{key}/memory", 201)
def add_note(service: Server, viewer: Who, key: str, body: notes.NewNote) -> Note:
    """Tell later reviews something."""
    return notes.add(service, viewer, key, body)


@api.route("GET /repositories/{key}/memory/{note_id}")
def get_note(service: Server, viewer: Who, key: str, note_id: str) -> Note:
    """One note."""
    return notes.memory_of(service, viewer, key).get(note_id)


@api.route("DELETE /repositories/{key}/memory/{note_id}", 204)
def delete_note(service: Server, viewer: Who, key: str, note_id: str) -> None:
    """Forget one note."""
    notes.delete(service, viewer, key, note_id)


@api.route("GET /repositories/{key}/snapshots")
def list_snapshots(service: Server, viewer: Who, key: str) -> list[Snapshot]:
    """The snapshots of the memory."""
    return notes.snapshots(service, viewer, key)


@api.route("POST /repositories/{key}/snapshots", 201)
def take_snapshot(service: Server, viewer: Who, key: str, body: Named) -> Snapshot:
    """Keep the memory as it is now."""
    return notes.snapshot(service, viewer, key, body.name)


@api.route("POST /repositories/{key}/rollback")
def roll_back(service: Server, viewer: Who, key: str, body: Named) -> Snapshot:
    """Go back to a snapshot. The answer is a snapshot of what it replaced."""
    return notes.roll_back(service, viewer, key, body.name)


@api.route("GET /repositories/{key}/feedback")
def list_feedback(service: Server, viewer: Who, key: str, size: Size = 50) -> list[Feedback]:
    """What people last said of findings."""
    return feedback.listed(service.store, notes.memory_of(service, viewer, key).project, size)
