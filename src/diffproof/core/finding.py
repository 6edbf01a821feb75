"""The one thing that every source makes and every output reads."""

from typing import Literal, get_args

from msgspec import Struct

Severity = Literal["critical", "high", "medium", "low", "info"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

Category = Literal[
    "correctness",
    "security",
    "secret",
    "dependency",
    "error-handling",
    "concurrency",
    "performance",
    "accessibility",
    "testing",
    "complexity",
    "duplication",
    "style",
]
# Never above low, and never in the score.
COSMETIC: frozenset[Category] = frozenset({"style", "complexity", "duplication"})

HEURISTIC, MODEL, CHALLENGED, TOOL, PROVEN = 0.3, 0.6, 0.8, 0.9, 1.0


class Location(Struct, frozen=True):
    path: str
    line: int


class Excerpt(Struct, frozen=True):
    """Consecutive lines of a file, redacted."""

    path: str
    start: int
    lines: tuple[str, ...]

    @property
    def end(self) -> int:
        return self.start + len(self.lines) - 1


class Citation(Struct, frozen=True, kw_only=True):
    """One piece of evidence: a tool's words, code checked against the tree, or a failing test."""

    kind: Literal["tool", "code", "test"]
    path: str
    line: int
    detail: str
    side: Literal["head", "base"] = "head"  # The revision that `line` counts in.


class Finding(Struct, frozen=True, kw_only=True):
    id: str = ""  # Stable across runs; given once the review is assembled.
    path: str
    line: int
    end_line: int
    severity: Severity
    category: Category
    rule: str  # "tool/name", or "model/category".
    title: str
    message: str
    suggestion: str | None = None  # Code that replaces exactly the lines `line` to `end_line`.
    sources: tuple[str, ...]  # The tools and lenses that reported it.
    confidence: float = TOOL
    evidence: tuple[Citation, ...] = ()
    cause: Location | None = None  # The changed line behind a finding that lies elsewhere.
    excerpt: Excerpt | None = None  # The lines around it; given with the id.
    group: str | None = None  # A heading shared by findings with one cause.
    disputed: str | None = None  # Why a model disagrees with it.
    dropped: str | None = None  # Why it is not open.

    @property
    def from_model(self) -> bool:
        return self.rule.startswith("model/")


def by_importance(finding: Finding) -> tuple[int, float, str, int, str]:
    """A sort key that puts the most serious first."""
    severity = SEVERITIES.index(finding.severity)
    return severity, -finding.confidence, finding.path, finding.line, finding.rule
