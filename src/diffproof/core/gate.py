"""The one decision on a review. Code decides it, never a model."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from diffproof.core.finding import COSMETIC, MODEL, SEVERITIES, Finding
from diffproof.core.review import Coverage, Deliberation, Gap, Status, Vote
from diffproof.core.settings import Settings
from diffproof.core.wording import count

EXIT_CODES: dict[Status, int] = {
    "failed": 1,
    "incomplete": 3,
    "needs_human": 1,
    "skipped": 0,
    "passed": 0,
}
PENALTIES = {"critical": 2.0, "high": 2.0, "medium": 1.0}
LOW_PENALTY, LOW_PENALTY_CAP = 0.3, 2.0
MAJORITY = 0.6  # Of the confidence behind the votes cast.


class Verdict(Struct, frozen=True):
    status: Status
    score: float
    reasons: tuple[str, ...]


def blocks(finding: Finding, settings: Settings) -> bool:
    return finding.severity in settings.fail_on and finding.confidence >= MODEL


def score(findings: Sequence[Finding]) -> float:
    counted = [f.severity for f in findings if f.confidence >= MODEL and f.category not in COSMETIC]
    serious = sum(PENALTIES.get(severity, 0.0) for severity in counted)
    low = min(LOW_PENALTY * counted.count("low"), LOW_PENALTY_CAP)
    return round(max(0.0, 10 - serious - low), 1)


def tally(votes: Sequence[Vote]) -> str:
    """The outcome (approve, reject or split), weighing each vote by its confidence."""
    approve = sum(vote.confidence for vote in votes if vote.decision == "approve")
    reject = sum(vote.confidence for vote in votes if vote.decision == "reject")
    for outcome, weight in (("approve", approve), ("reject", reject)):
        if weight > 0 and weight >= MAJORITY * (approve + reject):
            return outcome
    return "split"


def decide(
    findings: Sequence[Finding],
    coverage: Sequence[Coverage],
    gaps: Sequence[Gap],
    deliberation: Deliberation,
    settings: Settings,
    holds: Sequence[str] = (),
) -> Verdict:
    """Judge the open findings. `holds` are other reasons why a person must look."""
    points = score(findings)
    blocking = [finding for finding in findings if blocks(finding, settings)]
    vote = tally(deliberation.votes) if deliberation.votes else None
    reviewed = any(file.state == "reviewed" for file in coverage)
    rows: list[tuple[Status, list[str]]] = [
        ("failed", _failures(blocking, points, vote, settings)),
        ("incomplete", [f"not covered: {gap.what}" for gap in gaps]),
        ("needs_human", [*_doubts(blocking, deliberation, vote, settings), *holds]),
    ]
    for status, reasons in rows:
        if reasons:
            every = dict.fromkeys(reason for _, row in rows for reason in row)
            return Verdict(status, points, tuple(every))
    if not reviewed:
        return Verdict("skipped", points, ("nothing to review",))
    return Verdict("passed", points, ())


def _failures(
    blocking: list[Finding], points: float, vote: str | None, settings: Settings
) -> list[str]:
    undisputed = Counter(finding.severity for finding in blocking if not finding.disputed)
    reasons = [count(undisputed[s], f"{s} finding") for s in SEVERITIES if undisputed[s]]
    if points < settings.min_score:
        reasons.append(f"score {points:g} is below {settings.min_score:g}")
    if vote == "reject":
        reasons.append("the vote rejects the change")
    return reasons


def _doubts(
    blocking: list[Finding], deliberation: Deliberation, vote: str | None, settings: Settings
) -> list[str]:
    reasons = []
    judge = deliberation.judge
    if judge and judge.overall < settings.judge_threshold:
        reasons.append(f"judge score {judge.overall:.2f} is below {settings.judge_threshold:g}")
    if vote == "split":
        reasons.append("the vote is split")
    if disputed := sum(1 for finding in blocking if finding.disputed):
        reasons.append(count(disputed, "disputed blocking finding"))
    return reasons
