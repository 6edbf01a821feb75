"""The result of a review. Its JSON form is the public `--output json`."""

from typing import Literal

from msgspec import Struct

from diffproof.core.finding import Finding
from diffproof.core.impact import Altered

Status = Literal["failed", "incomplete", "needs_human", "skipped", "passed"]


class Coverage(Struct, frozen=True):
    path: str
    state: Literal["reviewed", "skipped"]
    reason: str | None = None


class Gap(Struct, frozen=True, kw_only=True):
    """Something that should have been covered and was not."""

    what: str  # "ty", "the security lens", "big.py"
    reason: str
    remedy: str = ""
    paths: tuple[str, ...] = ()  # The changed files that went unreviewed because of it.


class Spend(Struct, frozen=True, kw_only=True):
    """What one lens of one stage spent on one model."""

    stage: str
    lens: str
    model: str
    calls: int = 0
    cache_hits: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0
    priced: bool = True  # False when the model's price is unknown, so the cost reads as 0.


class Usage(Struct, frozen=True, kw_only=True):
    calls: int = 0
    cache_hits: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0
    by_stage: tuple[Spend, ...] = ()


class Vote(Struct, frozen=True, kw_only=True):
    lens: str
    decision: Literal["approve", "reject", "abstain"]
    confidence: float
    reason: str


class Scorecard(Struct, frozen=True, kw_only=True):
    """Marks from 0 to 1: the judge's of the review, or a checklist lens's of the change."""

    by: str
    scores: dict[str, float]
    comment: str = ""

    @property
    def overall(self) -> float:
        return sum(self.scores.values()) / len(self.scores)


class Disagreement(Struct, frozen=True, kw_only=True):
    """A finding that the peers of a debate did not settle."""

    path: str
    line: int
    title: str
    positions: dict[str, str]  # Each lens's last word.


class FileRisk(Struct, frozen=True, kw_only=True):
    path: str
    score: int  # 0 to 10.
    reasons: tuple[str, ...]
    escalated: bool


class Deliberation(Struct, frozen=True, kw_only=True):
    """What the models said beside their findings. Each mode fills in its own part."""

    summary: str = ""  # A short walkthrough of the change.
    votes: tuple[Vote, ...] = ()
    judge: Scorecard | None = None
    checklists: tuple[Scorecard, ...] = ()
    disagreements: tuple[Disagreement, ...] = ()
    confidence: float | None = None  # A debate's confidence in its outcome.
    risks: tuple[FileRisk, ...] = ()
    tokens_saved: int = 0  # By not escalating the other files.


class Analysis(Struct, frozen=True, kw_only=True):
    """What checks without a model found."""

    findings: tuple[Finding, ...] = ()
    leads: tuple[Finding, ...] = ()  # New, but too unsure to report: a model may follow them up.
    tools: tuple[str, ...] = ()  # Those that really ran.
    gaps: tuple[Gap, ...] = ()
    notices: tuple[str, ...] = ()


class Opinion(Struct, frozen=True, kw_only=True):
    """What a recipe made of a change."""

    findings: tuple[Finding, ...]  # The tools' and the models', dropped ones included.
    gaps: tuple[Gap, ...] = ()
    notices: tuple[str, ...] = ()
    deliberation: Deliberation = Deliberation()


class Review(Struct, frozen=True, kw_only=True):
    status: Status
    score: float
    mode: str
    reasons: tuple[str, ...]
    title: str  # What was compared with what.
    base: str | None = None
    head: str | None = None
    model: str | None = None
    findings: tuple[Finding, ...] = ()  # Open, most serious first.
    dropped: tuple[Finding, ...] = ()
    coverage: tuple[Coverage, ...] = ()
    gaps: tuple[Gap, ...] = ()
    notices: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    ignores_added: int = 0  # Inline `diffproof: ignore` comments that the change adds.
    impact: tuple[Altered, ...] = ()
    deliberation: Deliberation = Deliberation()
    usage: Usage = Usage()
    seconds: float = 0.0
