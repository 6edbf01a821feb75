"""The state of a whole project. Its JSON form is the output of `health` and `audit`."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from diffproof.core.finding import COSMETIC, MODEL, Finding
from diffproof.core.path_kinds import is_example, is_test, is_tooling
from diffproof.core.review import Gap, Review

POINTS = {"critical": 10.0, "high": 5.0, "medium": 2.0, "low": 0.5}
UNSHIPPED_SHARE = 0.25
HALVING = 10  # So many points in 1,000 lines halve the score.
CRITICAL_PENALTY = 10  # One leaked key is as bad in a large project as in a small one.
COMPLEX, COPIED, UNTESTED = "health/complex-function", "health/duplicate", "health/untested"
TANGLE_PENALTY = 50  # For a project that is all complex functions and copies.
FORMULA = (
    f"100 / (1 + points per 1,000 lines / {HALVING}), less {CRITICAL_PENALTY} for each critical "
    f"finding, less 1 for each {100 / TANGLE_PENALTY:g}% of shipped lines that are tangled (in a "
    "complex function or a copy). "
    f"Points: {', '.join(f'{name} {points:g}' for name, points in POINTS.items())}; "
    "a quarter of that in tests, examples and scripts."
)


class HotSpot(Struct, frozen=True, kw_only=True):
    path: str
    commits: int  # Recent ones that changed it.
    authors: int  # Of those commits.
    branches: int
    findings: int
    points: float


class Trend(Struct, frozen=True, kw_only=True):
    since: datetime
    score: int  # As it was then.
    new: int
    resolved: int


class Health(Struct, frozen=True, kw_only=True):
    score: int | None  # None when there was nothing to check.
    formula: str = FORMULA
    points: float
    lines: int  # Of source code.
    tangled: float  # The share of shipped lines that are in a complex function or a copy.
    files: int
    skipped: int  # Files that are generated, vendored, ignored or not text.
    counts: dict[str, int]  # Open findings by severity.
    top: tuple[Finding, ...]
    hot_spots: tuple[HotSpot, ...]
    trend: Trend | None = None
    tools: tuple[str, ...]
    gaps: tuple[Gap, ...]
    notices: tuple[str, ...]


class Audit(Struct, frozen=True, kw_only=True):
    health: Health
    model_read: tuple[str, ...]  # Whole, riskiest first.
    model_unread: tuple[str, ...]  # Every other file that the tools checked.
    review: Review


def ships(path: str) -> bool:
    return not (is_test(path) or is_example(path) or is_tooling(path))


def points(findings: Iterable[Finding]) -> float:
    return sum(
        POINTS.get(f.severity, 0.0)
        * (1 if f.severity == "critical" or ships(f.path) else UNSHIPPED_SHARE)
        for f in findings
        if _counts(f)
    )


def tangled_share(findings: Iterable[Finding], shipped_lines: int) -> float:
    tangles = (finding for finding in findings if finding.rule in (COMPLEX, COPIED))
    lines = {(f.path, line) for f in tangles for line in range(f.line, f.end_line + 1)}
    return round(len(lines) / max(shipped_lines, 1000), 3)


def score(findings: Iterable[Finding], lines: int, tangled: float) -> int:
    counted = list(filter(_counts, findings))
    density = points(counted) / max(lines / 1000, 1)
    critical = sum(finding.severity == "critical" for finding in counted)
    # Rounded down, so that only a project with no points has 100.
    penalty = CRITICAL_PENALTY * critical + TANGLE_PENALTY * tangled
    return max(0, int(100 / (1 + density / HALVING) - penalty))


def _counts(finding: Finding) -> bool:
    return finding.confidence >= MODEL and finding.category not in COSMETIC
