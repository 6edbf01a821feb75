"""Turn what a model reported into a finding, tied to real code and to the change."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from diffproof.core.change import FileChange
from diffproof.core.finding import (
    COSMETIC,
    HEURISTIC,
    MODEL,
    Category,
    Finding,
    Location,
    Severity,
)
from diffproof.core.impact import Impact
from diffproof.engine.answers import Quote, Reported
from diffproof.engine.listing import Listing
from diffproof.engine.prose import joined, one_line
from diffproof.engine.quotes import Span, locate
from diffproof.workspace.opening import Workspace

# Models are asked to flag such claims themselves. This catches the usual one when they do not.
# Every repeat is bounded or possessive, so that a run of dots, dashes or digits cannot stall it.
_RELEASED = r"(?:\d\.\d{1,20}(?!\.?\w)|(?:version |release |@)v?\d{1,20}|(?:this|that) version)"
_WORD = r"[^\w\n]{1,20}+\w{1,40}+(?:[.-]{1,3}+\w{1,40}+){0,9}+"
_ABSENT = (
    r"(?:does not|doesn't|do not) exist|(?:not|never)(?: yet)?(?: been)? (?:released|published)"
)
OUTSIDE_CLAIM = re.compile(
    rf"(?i){_RELEASED}(?:{_WORD}){{0,3}}?\W{{1,20}}+(?:{_ABSENT})"
    r"|\b(?:no such|non-?existent|unreleased|unpublished) (?:\S{1,100} )?(?:version|release)\b"
)
MAX_LINE = 10**9  # A dropped finding keeps the number that the model gave, and is stored.
UNCHECKED = "This rests on a claim about the outside world that was not checked."


def ground(
    reported: Reported, lens: str, workspace: Workspace, sent: Sequence[Listing], impact: Impact
) -> Finding:
    trigger = reported.trigger.strip()
    line = min(max(reported.line, 1), MAX_LINE)
    finding = Finding(
        path=reported.path,
        line=line,
        end_line=line,
        severity=capped(reported.severity, reported.category),
        category=reported.category,
        rule=f"model/{reported.category}",
        title=one_line(reported.title).strip(),
        message=joined(reported.message.strip(), trigger and f"Trigger: {trigger}"),
        sources=(lens,),
        confidence=MODEL,
    )
    span = locate(Quote(path=reported.path, line=line, quote=reported.quote), sent)
    if not span:
        return replace(finding, dropped="its quote is not in the code that the model was sent")
    files = {file.path: file for file in workspace.change.files}
    file = files.get(span.path)
    start = _at_head(span, file)
    start = min(start, len(workspace.head.lines(span.path)) or start)  # The end was removed.
    at_head = span.side == "head"
    finding = replace(
        finding,
        path=span.path,
        line=start,
        end_line=span.end if at_head else start,
        suggestion=(reported.suggestion or None) if at_head and span.whole else None,
        evidence=(span.citation(),),
    )
    if not (file and _touched(span, file)):
        finding = _with_cause(finding, reported.cause, files, sent, impact)
    outside = reported.outside_claim or OUTSIDE_CLAIM.search(f"{finding.title}\n{reported.message}")
    return unchecked(finding) if outside else finding


def capped(severity: Severity, category: Category) -> Severity:
    return "low" if category in COSMETIC and severity != "info" else severity


def unchecked(finding: Finding) -> Finding:
    """A model knows the world only up to its training, so such a claim never blocks."""
    if finding.confidence == HEURISTIC:
        return finding
    return replace(finding, confidence=HEURISTIC, message=joined(finding.message, UNCHECKED))


def _at_head(span: Span, file: FileChange | None) -> int:
    moved = span.side == "base" and file and file.status != "deleted"
    return file.line_at_head(span.start) if file and moved else span.start


def _touched(span: Span, file: FileChange) -> bool:
    lines = range(span.start, span.end + 1)
    return span.side == "base" or any(file.line_at_base(line) is None for line in lines)


def _with_cause(
    finding: Finding,
    named: Quote | None,
    files: dict[str, FileChange],
    sent: Sequence[Listing],
    impact: Impact,
) -> Finding:
    """A finding on an untouched line needs a changed line to blame."""
    span = locate(named, sent) if named else None
    if span and span.path in files:
        cause = Location(span.path, _at_head(span, files[span.path]))
        return replace(finding, cause=cause, evidence=(*finding.evidence, span.citation()))
    if named and named.path in files:
        file = files[named.path]
        changed = [*file.added_lines(), *(hunk.new_start for hunk in file.hunks)] or [1]
        line = min(changed, key=lambda line: abs(line - named.line))
        return replace(finding, cause=Location(named.path, line))
    if finding.path in files:
        return finding
    for altered in impact.altered:
        if any(
            u.path == finding.path and finding.line <= u.line <= finding.end_line
            for u in altered.uses
        ):
            return replace(finding, cause=Location(altered.path, altered.line))
    return replace(finding, dropped="it is in an untouched file, and names no cause in the change")
