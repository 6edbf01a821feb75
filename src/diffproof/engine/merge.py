"""The merge stage: findings that overlap and make the same claim become one."""

import re
from collections import defaultdict

from msgspec.structs import replace

from diffproof.core.finding import MODEL, SEVERITIES, Finding, by_importance
from diffproof.engine.draft import Claim, Draft
from diffproof.engine.grounding import capped

FILLER = frozenset(
    {"the", "and", "for", "with", "when", "that", "this", "not", "are", "can", "from", "trigg"}
)
STEM = 5  # Letters that "swallowed" and "swallows" share.


def merge(draft: Draft) -> None:
    kept: dict[str, list[Claim]] = defaultdict(list)
    absorbed = set()
    claims = (claim for claim in draft.claims if claim.open)
    for claim in sorted(claims, key=lambda c: (c.finding.from_model, by_importance(c.finding))):
        neighbours = kept[claim.finding.path]
        twins = (other for other in neighbours if _same(other, claim))
        if claim.finding.from_model and (twin := next(twins, None)):
            twin.finding = absorb(twin.finding, claim.finding)
            absorbed.add(claim)
        else:
            neighbours.append(claim)
    draft.claims = [claim for claim in draft.claims if claim not in absorbed]


def absorb(kept: Finding, other: Finding) -> Finding:
    """One finding with the sources of both and the higher severity, unless that is a guess."""
    severities = [f.severity for f in (kept, other) if f is kept or f.confidence >= MODEL]
    severity = min(severities, key=SEVERITIES.index)
    return replace(
        kept,
        severity=capped(severity, kept.category),
        sources=tuple(dict.fromkeys(kept.sources + other.sources)),
        evidence=tuple(dict.fromkeys(kept.evidence + other.evidence)),
        cause=kept.cause or other.cause,
    )


def can_stand_for(kept: Finding, other: Finding) -> bool:
    """A model's graver claim must not borrow a tool's confidence, nor a firm one lose its own."""
    graver = SEVERITIES.index(other.severity) < SEVERITIES.index(kept.severity)
    return not (graver and not kept.from_model) and not kept.confidence < MODEL <= other.confidence


def _same(first: Claim, second: Claim) -> bool:
    kept, other = first.finding, second.finding
    if kept.end_line < other.line or other.end_line < kept.line or not can_stand_for(kept, other):
        return False
    # Two findings in one answer are two claims, however close they stand.
    if first.part is second.part and other.sources[0] in kept.sources:
        return _likeness(kept.title, other.title) == 1
    in_full = _likeness(f"{kept.title} {kept.message}", f"{other.title} {other.message}")
    alike = max(_likeness(kept.title, other.title), in_full)
    return alike >= (0.35 if kept.category == other.category else 0.5)


def _likeness(one: str, other: str) -> float:
    """The share of the shorter text's words that the longer has too."""
    ours, theirs = (
        {word[:STEM] for word in re.findall(r"[^\W_]{3,}|\d+", text.lower())} - FILLER
        for text in (one, other)
    )
    return len(ours & theirs) / max(min(len(ours), len(theirs)), 1)
