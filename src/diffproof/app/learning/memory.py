"""What people and agents do with a repository's notes."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from msgspec.structs import astuple, replace
from sqlalchemy import Connection

from diffproof.app.learning import feedback
from diffproof.app.learning.naming import project_of, pull_name
from diffproof.app.learning.recall import fell_back, reach_engram
from diffproof.app.options import Options
from diffproof.app.reviewing.last_review import SHORTEST_PREFIX
from diffproof.app.setup.configuration import load_here
from diffproof.core.errors import UsageError
from diffproof.core.redaction import redact_all
from diffproof.store import hints, notes, recording, repositories, search, words
from diffproof.store.access import Store, StoreError
from diffproof.store.engram import Engram
from diffproof.store.notes import Shelf, Stats
from diffproof.store.records import DAY, MAX_NOTE_BYTES, Note, Project, note_id
from diffproof.workspace.repository import require_repository


class Memory:
    """The notes on the current memory branch of one repository, in the store."""

    def __init__(self, store: Store, project: Project, notices: Sequence[str] = ()) -> None:
        self.store, self.project, self.notices = store, project, notices

    @contextmanager
    def reading(self) -> Iterator[tuple[Connection, Shelf]]:
        with self.store.reading() as db:
            yield db, notes.current(db, self.project.key)

    @contextmanager
    def writing(self) -> Iterator[tuple[Connection, Shelf]]:
        hints.mark_notes(self.store, self.project.key)
        with self.store.writing() as db:
            repositories.register(db, self.project)
            yield db, notes.current(db, self.project.key)

    def add(self, note: Note) -> Note:
        """Only `text` is needed. Returns it as it was kept."""
        kept = checked(note)
        with self.writing() as (db, shelf):
            notes.add(db, shelf, kept)
        return kept

    def load(self, many: Sequence[Note]) -> int:
        """Add those that are not here yet, all or none. Returns how many."""
        new = [checked(note) for note in many]
        with self.writing() as (db, shelf):
            before = notes.stats(db, shelf, 0).total
            notes.insert_all(db, shelf, new)
            return notes.stats(db, shelf, 0).total - before

    def newest(self, limit: int | None = None, kind: str | None = None) -> list[Note]:
        with self.reading() as (db, shelf):
            return notes.newest(db, shelf, limit, kind)

    def search(self, typed: str, limit: int = 10, kind: str | None = None) -> list[Note]:
        """Being found counts as a use."""
        now = time.time()
        with self.reading() as (db, shelf):
            found = search.search(db, shelf, typed, now, limit, kind)
        if due := [note.id for note in found if note.used < now - DAY]:
            with suppress(StoreError), self.writing() as (db, shelf):
                notes.renew(db, shelf, due, now)
        return found

    def get(self, typed: str) -> Note:
        """By its id, or the start of it."""
        prefix, found = typed.strip().lower(), list[Note]()
        if re.fullmatch(rf"[0-9a-f]{{{SHORTEST_PREFIX},12}}", prefix):
            with self.reading() as (db, shelf):
                found = notes.starting_with(db, shelf, prefix)
        return _only(typed, found)

    def delete(self, note: Note) -> None:
        with self.writing() as (db, shelf):
            notes.remove(db, shelf, notes.N.id == note.id)

    def clear(self) -> int:
        with self.writing() as (db, shelf):
            return notes.remove(db, shelf)

    def stats(self) -> Stats:
        with self.reading() as (db, shelf):
            return notes.stats(db, shelf, time.time())

    def accept(self, note: Note) -> None:
        """Let one note from an outside change be recalled."""
        with self.writing() as (db, shelf):
            notes.accept(db, shelf, note.id)

    def merged(self, pull_request: int) -> int:
        """For when it merges or a maintainer vouches for it. Returns how many notes were held."""
        recording.drain(self.store)
        with self.writing() as (db, _):
            return notes.release(db, self.project.key, pull_name(pull_request))

    def take_in(self, review_id: str) -> None:
        """For when a server's review of a pull request has passed the approval gate."""
        with self.writing() as (db, _):
            notes.take_in(db, self.project.key, review_id)


class EngramMemory(Memory):
    """The notes in Engram. Held notes, branches and snapshots are always the store's."""

    def __init__(self, store: Store, project: Project, engram: Engram) -> None:
        super().__init__(store, project)
        self._engram = engram

    def add(self, note: Note) -> Note:
        kept = checked(note)
        return replace(kept, id=self._engram.add([kept])[0])

    def load(self, many: Sequence[Note]) -> int:
        known = {note_id(note.text) for note in self.newest()}
        new = {note.id: note for note in map(checked, many) if note.id not in known}
        held = super().load([note for note in new.values() if note.held])
        return held + len(self._engram.add([note for note in new.values() if not note.held]))

    def newest(self, limit: int | None = None, kind: str | None = None) -> list[Note]:
        return _of_type(self._engram.newest(None if kind else limit), kind)[:limit]

    def search(self, typed: str, limit: int = 10, kind: str | None = None) -> list[Note]:
        return _of_type(self._engram.search(dict.fromkeys(words.sought(typed), 1.0)), kind)[:limit]

    def get(self, typed: str) -> Note:
        found = self._engram.get(typed.strip()) if typed.strip().isdecimal() else None
        return _only(typed, [found] if found else [])

    def delete(self, note: Note) -> None:
        self._engram.delete(note.id)

    def clear(self) -> int:
        every = self.newest()
        for note in every:
            self.delete(note)
        return len(every)

    def stats(self) -> Stats:
        types = Counter[str](note.type for note in self.newest())
        return Stats(total=types.total(), by_type=dict(sorted(types.items())))


@contextmanager
def open_memory(folder: Path, options: Options) -> Iterator[Memory]:
    """The memory of the repository around a folder, with all that its reviews have left."""
    project = project_of(require_repository(folder), options)
    settings = load_here(folder, options).settings
    with ExitStack() as stack:
        store = options.store or stack.enter_context(closing(Store.local()))
        memory = Memory(store, project)
        if settings.memory_backend == "engram":
            try:
                memory = EngramMemory(store, project, reach_engram(settings, project))
            except StoreError as error:
                memory.notices = [fell_back(error)]
        _catch_up(memory)
        yield memory


def path_within(root: Path, path: Path) -> str:
    """The path that a note is about, as reviews name it."""
    about = os.path.relpath(path, root)
    if Path(about).is_relative_to(os.pardir):
        raise UsageError(f"{path} is outside {root}.", "Name a file of this repository.")
    return about


def checked(note: Note) -> Note:
    """A note as it may be kept: redacted, within bounds, and with its id and times."""
    text = note.text.replace("\r\n", "\n").replace("\0", "").strip()
    if not text:
        raise UsageError("A note needs some text.", "Say what reviews should know.")
    fields = [value for value in astuple(replace(note, text=text)) if isinstance(value, str)]
    try:
        longest = max(len(field.encode()) for field in fields)
    except UnicodeError:
        raise UsageError("The note is not UTF-8 text.", "Type it again.") from None
    if longest > MAX_NOTE_BYTES:
        raise UsageError(f"A note is over {MAX_NOTE_BYTES:,} bytes.", "Split it into several.")
    now, safe = time.time(), redact_all(replace(note, text=text))
    created, used = (
        min(moment, now) if moment > 0 else now for moment in (note.created, note.used)
    )
    origin = safe.origin or "added by hand"
    return replace(safe, id=note_id(safe.text), origin=origin, created=created, used=used)


def _catch_up(memory: Memory) -> None:
    """Drain the spool, and make the hints again, in case only the database was restored."""
    with memory.reading() as (db, shelf):
        hinted = hints.may_have_notes(memory.store, shelf.repository, "")
        if not hinted and notes.newest(db, shelf, 1):
            hints.mark_notes(memory.store, shelf.repository)
    feedback.rules(memory.store, memory.project)
    try:
        recording.drain(memory.store)
    except StoreError as error:
        memory.notices = [*memory.notices, f"The latest reviews are left out. {error}"]


def _of_type(found: list[Note], kind: str | None) -> list[Note]:
    return [note for note in found if kind in (None, note.type)]


def _only(typed: str, found: Sequence[Note]) -> Note:
    if len(found) != 1:
        raise UsageError(
            f"'{typed}' names {'several notes' if found else 'no note'} of this repository.",
            "List the notes, and copy the id.",
        )
    return found[0]
