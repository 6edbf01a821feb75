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
        twins = (other for other in neighbours if _same(other.finding, claim.finding))
        if claim.finding.from_model and (twin := next(twins, None)):
            twin.finding = absorb(twin.finding, claim.finding)
            absorbed.add(claim)
        else:
            neighbours.append(claim)
    draft.claims = [claim for claim in draft.claims if claim not in absorbed]


def absorb(kept: Finding, other: Finding) -> Finding:
    """One finding with the sources of both, and the higher severity unless a tool set it."""
    severity = min(kept.severity, other.severity, key=SEVERITIES.index)
    return replace(
        kept,
        severity=capped(severity, kept.category) if kept.from_model else kept.severity,
        sources=tuple(dict.fromkeys(kept.sources + other.sources)),
        evidence=tuple(dict.fromkeys(kept.evidence + other.evidence)),
        cause=kept.cause or other.cause,
    )


def _same(kept: Finding, other: Finding) -> bool:
    if kept.end_line < other.line or other.end_line < kept.line:
        return False
    # A model's graver claim must face the challenge, and not borrow a tool's confidence.
    graver = SEVERITIES.index(other.severity) < SEVERITIES.index(kept.severity)
    if (graver and not kept.from_model) or kept.confidence < MODEL <= other.confidence:
        return False
    if kept.sources == other.sources:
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
