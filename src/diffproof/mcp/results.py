"""What the tools answer. An agent pays for each token, so whatever is empty is left out."""

from collections.abc import Sequence

from msgspec import Struct

from diffproof.app import advice
from diffproof.core.finding import Finding, Severity
from diffproof.core.impact import Impact
from diffproof.core.review import Review, Status
from diffproof.store.records import Note, NoteType

MOST = 25  # Of any list.


class Result(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class Found(Result, frozen=True, kw_only=True):
    id: str
    severity: Severity
    at: str
    rule: str
    title: str
    message: str
    confidence: float
    suggestion: str | None = None
    cause: str | None = None
    evidence: tuple[str, ...] = ()
    disputed: str | None = None


class Reviewed(Result, frozen=True, kw_only=True):
    status: Status
    score: float
    mode: str
    change: str
    reasons: tuple[str, ...] = ()
    findings: tuple[Found, ...] = ()
    more_findings: int = 0
    files_reviewed: int
    skipped: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    cost_usd: float | None = None


class Changed(Result, frozen=True, kw_only=True):
    name: str
    how: str
    at: str
    use_count: int
    uses: tuple[str, ...] = ()


class Code(Result, frozen=True, kw_only=True):
    at: str
    why: str
    code: str


class Affected(Result, frozen=True, kw_only=True):
    changed: tuple[Changed, ...] = ()
    code: tuple[Code, ...] = ()
    notices: tuple[str, ...] = ()


class Noted(Result, frozen=True, kw_only=True):
    id: str
    type: NoteType
    text: str
    origin: str
    path: str | None = None


class Notes(Result, frozen=True, kw_only=True):
    notes: tuple[Noted, ...]
    notices: tuple[str, ...] = ()


class Kept(Result, frozen=True, kw_only=True):
    id: str
    notices: tuple[str, ...] = ()


def of_review(review: Review) -> Reviewed:
    review = advice.reworded(review, advice.without_flags)
    skipped = [f"{file.path}: {file.reason}" for file in review.coverage if file.state == "skipped"]
    return Reviewed(
        status=review.status,
        score=review.score,
        mode=review.mode,
        change=review.title,
        reasons=review.reasons,
        findings=tuple(map(_of_finding, review.findings[:MOST])),
        more_findings=len(review.findings[MOST:]),
        files_reviewed=len(review.coverage) - len(skipped),
        skipped=_some(skipped),
        gaps=_some([f"{gap.what}: {gap.reason} {gap.remedy}".strip() for gap in review.gaps]),
        notices=review.notices,
        cost_usd=review.usage.cost_usd or None,
    )


def of_impact(impact: Impact, otherwise: str) -> Affected:
    """`otherwise` is what to say when nothing was found."""
    telling = (altered for altered in impact.altered if altered.use_count or altered.how != "added")
    most_used = sorted(telling, key=lambda altered: -altered.use_count)
    changed = tuple(
        Changed(
            name=altered.name,
            how=altered.how,
            at=_at(altered.path, altered.line),
            use_count=altered.use_count,
            uses=tuple(_at(use.path, use.line) for use in altered.uses),
        )
        for altered in most_used[:MOST]
    )
    code = tuple(
        Code(
            at=_at(shown.excerpt.path, shown.excerpt.start, shown.excerpt.end),
            why=shown.why,
            code="\n".join(shown.excerpt.lines),
        )
        for shown in impact.context
    )
    more = [f"{len(most_used) - MOST} more names changed."] if most_used[MOST:] else []
    notices = _some([*more, *impact.cut]) if changed or code else (otherwise,)
    return Affected(changed=changed, code=code, notices=notices)


def of_note(note: Note) -> Noted:
    return Noted(id=note.id, type=note.type, text=note.text, origin=note.origin, path=note.path)


def _of_finding(finding: Finding) -> Found:
    cited = (
        f"{_at(c.path, c.line)}{' (before the change)' * (c.side == 'base')}: {c.detail}"
        for c in finding.evidence
        if c.kind != "tool" or c.detail.split(": ", 1)[-1] not in finding.message
    )
    return Found(
        id=finding.id,
        severity=finding.severity,
        at=_at(finding.path, finding.line, finding.end_line),
        rule=finding.rule,
        title=finding.title,
        message=finding.message,
        confidence=finding.confidence,
        suggestion=finding.suggestion,
        cause=_at(finding.cause.path, finding.cause.line) if finding.cause else None,
        evidence=tuple(cited),
        disputed=finding.disputed,
    )


def _at(path: str, line: int, end: int = 0) -> str:
    return f"{path}:{line}-{end}" if end > line else f"{path}:{line}"


def _some(lines: Sequence[str]) -> tuple[str, ...]:
    return (*lines[:MOST], f"and {len(lines) - MOST} more") if lines[MOST:] else tuple(lines)
