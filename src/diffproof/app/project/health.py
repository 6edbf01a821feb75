"""Score a project with the built-in checks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from diffproof.analyzers.registry import BUILT_IN, start
from diffproof.app.options import QUICK, Options
from diffproof.app.project import trend
from diffproof.app.project.risks import Risks, survey
from diffproof.app.project.whole import (
    CODE,
    History,
    recent_history,
    regraded,
    scope_of,
    whole_tree,
)
from diffproof.app.reviewing import last_review
from diffproof.app.reviewing.evidence import Evidence
from diffproof.app.reviewing.report import assemble
from diffproof.app.reviewing.request import Request
from diffproof.app.reviewing.triage import triage
from diffproof.core.events import Emit, discard
from diffproof.core.finding import SEVERITIES, Finding, by_importance
from diffproof.core.health import (
    COMPLEX,
    COPIED,
    UNTESTED,
    Health,
    HotSpot,
    points,
    score,
    ships,
    tangled_share,
)
from diffproof.core.review import Opinion, Review
from diffproof.workspace.syntax import extension

HOT_SPOTS = 5
# In the order of the list, as if they were points: between a medium defect and a low one.
RISK_WORTH = {COMPLEX: 1.8, COPIED: 1.1, UNTESTED: 0.9}


def health(
    folder: Path, path: str | None, top: int, options: Options, emit: Emit = discard
) -> Health:
    options = replace(options, flags=options.flags | QUICK)
    with whole_tree(folder, path, options, emit) as request:
        analysed = start(request.job(), emit, BUILT_IN)
        history = recent_history(request.workspace.repository)
        risks = survey(request.workspace, history)
        analysis = regraded(analysed())
        findings, holds = triage(request, [*analysis.findings, *risks.findings])
        review = assemble(request, Evidence(analysis), Opinion(findings=()), findings, holds)
        last_review.save(request, review)
        summary = summarise(request, review, history, risks, top)
        return trend.follow(request, scope_of(request, folder), summary, review.findings)


def summarise(request: Request, review: Review, history: History, risks: Risks, top: int) -> Health:
    workspace = request.workspace
    checked = workspace.change.reviewable()
    lines = sum(len(h.added) for f in checked if extension(f.path) in CODE for h in f.hunks)
    counts = Counter(finding.severity for finding in review.findings)
    tangled = tangled_share(review.findings, risks.lines)
    return Health(
        score=score(review.findings, lines, tangled) if checked or review.findings else None,
        points=points(review.findings),
        lines=lines,
        tangled=tangled,
        files=len(checked),
        skipped=len(workspace.change.files) - len(checked),
        counts={severity: counts[severity] for severity in SEVERITIES},
        top=tuple(_ranked(review.findings, history, risks)[:top]),
        hot_spots=tuple(_hot_spots(review.findings, history, risks)[:HOT_SPOTS]),
        tools=review.tools,
        gaps=review.gaps,
        notices=review.notices,
    )


def _ranked(findings: Sequence[Finding], history: History, risks: Risks) -> list[Finding]:
    """By points, busy files first. A rule's repeats count for less, so none fills the list."""
    places = {(f.rule, f.path, f.line): at for at, f in enumerate(risks.findings)}

    def order(f: Finding) -> tuple[float, int, int, object]:
        place = places.get((f.rule, f.path, f.line), 0)
        return -points([f]), place, -len(history[f.path]), by_importance(f)

    seen: Counter[str] = Counter()
    listed = set()
    worth = {}
    for finding in sorted(findings, key=order):
        rule = finding.rule
        # One test key says as much as twenty, and one risk of a kind is enough to name a file.
        minor = finding.severity in ("low", "info") and not ships(finding.path)
        if not ((minor and seen[rule]) or (rule in RISK_WORTH and (rule, finding.path) in listed)):
            worth[finding] = RISK_WORTH.get(rule, points([finding])) / (1 + seen[rule] / 2)
            seen[rule] += 1
            listed.add((rule, finding.path))
    return sorted(worth, key=lambda finding: (finding.severity != "critical", -worth[finding]))


def _hot_spots(findings: Sequence[Finding], history: History, risks: Risks) -> list[HotSpot]:
    """Shipped source that changes often, the more so for its logic and what is wrong with it."""
    found = defaultdict(list)
    for finding in findings:
        found[finding.path].append(finding)
    spots = [
        HotSpot(
            path=path,
            commits=len(history[path]),
            authors=len(set(history[path])),
            branches=branches,
            findings=len(found[path]),
            points=points(found[path]),
        )
        for path, branches in risks.branches.items()
        if history[path]
    ]
    return sorted(spots, key=lambda s: (-s.commits * (1 + s.branches) * (1 + s.points), s.path))
