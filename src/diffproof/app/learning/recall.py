"""What project memory and the team's feedback add to a review's prompts."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from diffproof.app.learning import dismissals, feedback
from diffproof.app.learning.naming import NOWHERE
from diffproof.app.reviewing.request import Request
from diffproof.core.impact import Altered
from diffproof.core.settings import Settings
from diffproof.store import hints, spool
from diffproof.store.access import StoreError
from diffproof.store.records import Note, Project
from diffproof.workspace import threads

if TYPE_CHECKING:
    from diffproof.store.engram import Engram

BEST = 3


class Recalled(Struct, frozen=True, kw_only=True):
    lines: tuple[str, ...] = ()  # For the prompt.
    ids: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    engram: bool = False  # It was asked for, and it answered.


def is_on(request: Request) -> bool:
    return request.settings.memory and request.recorder.project != NOWHERE


def start(request: Request) -> Callable[[Sequence[Altered]], Recalled]:
    """Open the store beside the analyzers. The function returned recalls, given the symbols."""
    prompted = bool(request.models and request.workspace.change.reviewable())
    wanted = request.settings.memory_backend == "engram"
    if not (prompted or wanted) or not is_on(request):
        return lambda altered: Recalled()
    recorder = request.recorder
    stored = prompted and bool(
        request.options.store
        or hints.may_have_notes(recorder.store, recorder.project.key, recorder.change)
    )
    opened = threads.start(lambda: _catch_up(request)) if stored else None
    reached = (
        threads.start(lambda: reach_engram(request.settings, recorder.project)) if wanted else None
    )
    return lambda altered: _recall(request, altered, prompted, opened, reached)


def reach_engram(settings: Settings, project: Project) -> "Engram":
    """Raises StoreError if it does not answer."""
    engram = engram_of(settings, project)
    if settings.offline:
        from diffproof.llm.endpoints import is_loopback

        if not is_loopback(settings.engram_url):
            raise StoreError("Engram is beyond this machine, and `offline` is on.")
    engram.check()
    return engram


def engram_of(settings: Settings, project: Project) -> "Engram":
    from diffproof.store.engram import Engram

    return Engram(settings.engram_url, settings.engram_timeout, project)


def fell_back(error: StoreError) -> str:
    return f"{error.problem} Using SQLite for memory instead."


def _recall(
    request: Request,
    altered: Sequence[Altered],
    prompted: bool,
    opened: Callable[[], None] | None,
    reached: "Callable[[], Engram] | None",
) -> Recalled:
    cues = _cues(request, altered) if prompted and (opened or reached) else {}
    found: list[Note] = []
    notices, answered = [], False
    try:
        if opened:
            opened()
            found = _stored(request, cues)
    except StoreError as error:
        notices.append(f"Nothing was recalled from project memory. {error}")
    try:
        if reached:
            from diffproof.store.words import ranked

            # What was kept here while Engram was down still counts.
            found = ranked([*found, *reached().search(cues, request.recorder.change)], cues)
            answered = True
    except StoreError as error:
        notices.append(fell_back(error))
    chosen = _chosen(request, found)
    rules = feedback.as_lines(feedback.rules_for(request)) if prompted else []
    return Recalled(
        lines=(*rules, *map(_line, chosen)),
        ids=tuple(note.id for note in chosen),
        notices=tuple(notices),
        engram=answered,
    )


def _cues(request: Request, altered: Sequence[Altered]) -> dict[str, float]:
    from diffproof.store.words import cues

    files = request.workspace.change.reviewable()
    paths = {path for file in files for path in (file.path, file.old_path) if path}
    return cues(list(paths), {item.name for item in altered if item.kind != "file"})


def _catch_up(request: Request) -> None:
    """Load the database's code, and take in the notes that still wait in the spool."""
    from diffproof.store.recording import take

    store, key = request.recorder.store, request.recorder.project.key
    with store.reading():
        pass
    ours = [e for e in spool.entries(store) if e.ended and e.begun.project.key == key]
    if any(entry.ended and (entry.ended.notes or entry.ended.recalled) for entry in ours):
        with suppress(StoreError):  # A store that is locked can still be read.
            take(store, ours)


def _stored(request: Request, cues: Mapping[str, float]) -> list[Note]:
    from diffproof.store import notes, search

    recorder = request.recorder
    with recorder.store.reading() as db:
        shelf = notes.current(db, recorder.project.key)
        return search.recall(db, shelf, cues, recorder.change, time.time())


def _chosen(request: Request, found: Sequence[Note]) -> list[Note]:
    """The best few, in an order that their scores do not decide."""
    dismissed = set(dismissals.dismissed_ids(request.workspace.policy)) if found else set()
    allowed = [
        note
        for note in found
        if note.finding not in dismissed
        and not (note.path and request.exclusions.reason(note.path))
    ]
    return sorted(allowed[:BEST], key=lambda note: note.text)


def _line(note: Note) -> str:
    about = f", {note.path}" if note.path else ""
    doubt = ", contradicted by another note" if note.contradicts else ""
    return f"({note.type}{about}{doubt}) {note.text}"
