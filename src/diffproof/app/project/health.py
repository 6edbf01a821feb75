"""Score a project with the built-in checks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from diffproof.analyzers.registry import BUILT_IN, analyse
from diffproof.app import last_review
from diffproof.app.evidence import Evidence
from diffproof.app.hooks.running import QUICK
from diffproof.app.options import Options
from diffproof.app.project import trend
from diffproof.app.project.whole import CODE, churn, regraded, scope_of, whole_tree
from diffproof.app.report import assemble
from diffproof.app.request import Request
from diffproof.app.triage import triage
from diffproof.core.events import Emit, discard
from diffproof.core.finding import SEVERITIES, Finding, by_importance
from diffproof.core.health import Health, HotSpot, points, score, ships
from diffproof.core.review import Opinion, Review
from diffproof.workspace import threads
from diffproof.workspace.syntax import extension

HOT_SPOTS = 5


def health(
    folder: Path, path: str | None, top: int, options: Options, emit: Emit = discard
) -> Health:
    options = replace(options, flags=options.flags | QUICK)
    with whole_tree(folder, path, options, emit) as request:
        commits = threads.start(lambda: churn(request.workspace.repository))
        analysis = regraded(analyse(request.job(), emit, BUILT_IN))
        findings, holds = triage(request, analysis.findings)
        review = assemble(request, Evidence(analysis), Opinion(findings=()), findings, holds)
        last_review.save(request, review)
        summary = summarise(request, review, commits(), top)
        return trend.follow(request, scope_of(request, folder), summary, review.findings)


def summarise(request: Request, review: Review, commits: Counter[str], top: int) -> Health:
    workspace = request.workspace
    checked = workspace.change.reviewable()
    lines = sum(len(h.added) for f in checked if extension(f.path) in CODE for h in f.hunks)
    counts = Counter(finding.severity for finding in review.findings)
    return Health(
        score=score(review.findings, lines) if checked or review.findings else None,
        points=points(review.findings),
        lines=lines,
        files=len(checked),
        skipped=len(workspace.change.files) - len(checked),
        counts={severity: counts[severity] for severity in SEVERITIES},
        top=tuple(_ranked(review.findings, commits)[:top]),
        hot_spots=tuple(
            _hot_spots([f.path for f in checked], review.findings, commits)[:HOT_SPOTS]
        ),
        tools=review.tools,
        gaps=review.gaps,
        notices=review.notices,
    )


def _ranked(findings: Sequence[Finding], commits: Counter[str]) -> list[Finding]:
    """By points, busy files first. A rule's repeats count for less, so none fills the list."""
    ordered = sorted(findings, key=lambda f: (-points([f]), -commits[f.path], by_importance(f)))
    seen: Counter[str] = Counter()
    worth = {}
    for finding in ordered:
        minor = finding.severity in ("low", "info") and not ships(finding.path)
        if not (minor and seen[finding.rule]):  # One test key says as much as twenty.
            worth[finding] = points([finding]) / (1 + seen[finding.rule] / 2)
        seen[finding.rule] += 1
    return sorted(worth, key=lambda finding: (finding.severity != "critical", -worth[finding]))


def _hot_spots(
    paths: Sequence[str], findings: Sequence[Finding], commits: Counter[str]
) -> list[HotSpot]:
    """Shipped source that changes often, the more so for what is wrong with it."""
    found = defaultdict(list)
    for finding in findings:
        found[finding.path].append(finding)
    spots = [
        HotSpot(path=p, commits=commits[p], findings=len(found[p]), points=points(found[p]))
        for p in paths
        if commits[p] and extension(p) in CODE and ships(p)
    ]
    return sorted(spots, key=lambda spot: (-spot.commits * (1 + spot.points), spot.path))
