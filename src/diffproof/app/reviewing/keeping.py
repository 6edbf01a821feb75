"""What is kept of a finished review: its report, its diff and what it taught."""

import time
from collections.abc import Iterator

from msgspec.structs import replace

from diffproof.app.learning import recall
from diffproof.app.reviewing import last_review
from diffproof.app.reviewing.evidence import Evidence
from diffproof.app.reviewing.request import Request
from diffproof.core.finding import CHALLENGED, COSMETIC, MODEL, Finding
from diffproof.core.limits import MB
from diffproof.core.redaction import redact
from diffproof.core.review import Analysis, Review
from diffproof.core.wording import some
from diffproof.engine.brief import Brief
from diffproof.engine.listing import of_diff, status_of
from diffproof.store import hints
from diffproof.store.access import StoreError
from diffproof.store.records import MAX_NOTE_BYTES, Ended, FileDiff, Note, NoteType, note_id

MOST_ROWS, MOST_CHARACTERS, MOST_FILES = 10_000, 1 * MB, 1000  # Of a stored diff.
MOST_NOTES = 5
MESSAGE_LENGTH = 400
TYPES: dict[str, NoteType] = {
    "security": "discovery",
    "secret": "discovery",
    "dependency": "config",
    "performance": "pattern",
}


def keep(request: Request, evidence: Evidence, review: Review) -> Review:
    """Returns the review, with a notice if some of it could not be kept."""
    last_review.save(request, review)
    recorder, notices = request.recorder, list[str]()
    recorder.begin(request.workspace.change, request.mode)
    ended = None
    if recorder.recording:
        notes = list(_notes(request, review)) if recall.is_on(request) else []
        if evidence.memory.engram:
            try:
                # Other agents read Engram too, so it gets nothing that is held.
                shared = [note for note in notes if not note.held]
                recall.engram_of(request.settings, recorder.project).add(shared)
                notes = [note for note in notes if note.held]
            except StoreError as error:
                notices.append(redact(recall.fell_back(error)))
        if notes:
            hints.mark_notes(recorder.store, recorder.project.key, recorder.change)
        diff, recalled = tuple(_diff(request)), evidence.memory.ids
        ended = Ended(review=review, diff=diff, notes=tuple(notes), recalled=recalled)
    notices += recorder.finish(ended)
    return replace(review, notices=(*review.notices, *notices))


def _diff(request: Request) -> Iterator[FileDiff]:
    """What a model would be shown of the change: redacted, and without the skipped files."""
    brief = Brief(
        workspace=request.workspace,
        settings=request.settings,
        mode=request.mode,
        analysis=Analysis(),
        surveyor=request.survey,
        excluded=request.exclusions.reason,
    )
    rows_left, room = MOST_ROWS, MOST_CHARACTERS
    for file in request.workspace.change.reviewable()[:MOST_FILES]:
        every = of_diff(brief, file).rows if rows_left and room > 0 else None
        rows = []
        for row in (every or ())[:rows_left]:
            if (room := room - len(row.text)) <= 0:
                break
            rows.append((row.sign[0], row.line, row.text, row.after_gap))
        rows_left -= len(rows)
        cut = every is None or len(rows) < len(every)
        path, status = redact(file.path), redact(status_of(file))
        yield FileDiff(path=path, status=status, rows=tuple(rows), cut=cut)


def _notes(request: Request, review: Review) -> Iterator[Note]:
    options, now = request.options, time.time()
    outside = request.target.untrusted or request.target.kind == "patch"
    blank = Note(
        text="",
        origin=f"review of {review.title}",
        change=request.recorder.change,
        held=outside and not options.insider,
        created=now,
        used=now,
    )
    significant = [
        finding
        for finding in review.findings
        if _is_significant(finding) and not request.exclusions.reason(finding.path)
    ][:MOST_NOTES]
    for finding in significant:
        text = f"Found in {finding.path}: {finding.title}. {finding.message[:MESSAGE_LENGTH]}"
        kind = TYPES.get(finding.category, "bugfix")
        yield _saying(text, replace(blank, type=kind, path=finding.path, finding=finding.id))
    if options.pull_request:
        files = some([redact(file.path) for file in request.workspace.change.reviewable()])
        text = f"Pull request {options.pull_request} changed {files}. {review.deliberation.summary}"
        yield _saying(text, replace(blank, topic=request.recorder.change))


def _is_significant(finding: Finding) -> bool:
    needed = {"critical": MODEL, "high": MODEL, "medium": CHALLENGED}.get(finding.severity)
    trusted = needed is not None and finding.confidence >= needed and not finding.disputed
    return trusted and finding.category not in COSMETIC


def _saying(text: str, note: Note) -> Note:
    short = text.encode()[:MAX_NOTE_BYTES].decode(errors="ignore").strip()
    return replace(note, id=note_id(short), text=short)
