"""What a reviewed pull request gets: inline comments, a summary and a check run."""

from urllib.parse import quote

from msgspec import Struct

from diffproof.analyzers.registry import built_in_tools
from diffproof.app.pull_review import Reviewed
from diffproof.core.finding import Finding
from diffproof.core.review import Review, Status
from diffproof.github.anchors import Anchor
from diffproof.github.checks import Annotation, Check, Conclusion
from diffproof.github.host import Host
from diffproof.github.markers import MAX_BODY, SummaryMark, ThreadMark, marker
from diffproof.github.publishing import Inline, Publication
from diffproof.github.pulls import Pull
from diffproof.render import markdown, phrases
from diffproof.render import pull_request as bodies

MAX_ANNOTATIONS = 200
CONCLUSIONS: dict[Status, Conclusion] = {
    "failed": "failure",
    "incomplete": "failure",
    "needs_human": "action_required",
    "skipped": "success",
    "passed": "success",
}


class Poster(Struct, frozen=True, kw_only=True):
    """Who posts, and how much."""

    name: str = "diffproof"  # Of the check run.
    scope: str = "diffproof"  # Each scope has its own summary comment.
    max_comments: int = 10
    advisory: bool = False  # Findings make the check neutral. What went unreviewed still fails it.


def publication(host: Host, reviewed: Reviewed, poster: Poster) -> Publication:
    pull, review = reviewed.pull, reviewed.review
    link, mark = linker(host, pull), SummaryMark(poster.scope, reviewed.ledger)
    serious = [f for f in review.findings if f.severity in ("critical", "high", "medium")]
    placed = [f for f in serious if f.id in reviewed.anchors][: poster.max_comments]
    room = MAX_BODY - len(marker(mark))
    return Publication(
        pull=pull,
        review=review,
        mark=mark,
        inline=tuple(_inline(f, reviewed.anchors[f.id], poster, link) for f in placed),
        summary=lambda threads: bodies.summary(review, threads, link, room),
        check=_check(review, poster, link),
    )


def linker(host: Host, pull: Pull) -> markdown.Link:
    root = f"{host.web}/{pull.repo}/blob/{pull.head}"
    return lambda path, line: f"{root}/{quote(path)}" + (f"#L{line}" if line > 0 else "")


def _inline(finding: Finding, at: Anchor, poster: Poster, link: markdown.Link) -> Inline:
    outside = not finding.from_model and built_in_tools().keys().isdisjoint(finding.sources)
    mark = ThreadMark(
        scope=poster.scope,
        id=finding.id,
        path=finding.path,
        from_model=finding.from_model,
        tools=finding.sources if outside else (),
    )
    room = MAX_BODY - len(marker(mark)) - 100  # For the line that will say that it is fixed.
    return Inline(mark, at, bodies.inline(finding, link, room, on_its_lines=at.covers(finding)))


def _check(review: Review, poster: Poster, link: markdown.Link) -> Check:
    excused = poster.advisory and review.status in ("failed", "needs_human")
    return Check(
        name=poster.name,
        conclusion="neutral" if excused else CONCLUSIONS[review.status],
        title=bodies.verdict(review),
        summary=markdown.render(review, link=link, limit=bodies.CHECK_LIMIT),
        annotations=tuple(map(annotation, review.findings[:MAX_ANNOTATIONS])),
    )


def annotation(finding: Finding) -> Annotation:
    serious = finding.severity in ("critical", "high")
    return Annotation(
        path=finding.path,
        start_line=max(finding.line, 1),
        end_line=max(finding.end_line, finding.line, 1),
        annotation_level=(
            "failure" if serious else "warning" if finding.severity == "medium" else "notice"
        ),
        title=phrases.clip(finding.title, 255),
        message=f"{phrases.clip(finding.message, 3000)}\n\n{finding.rule} {finding.id}",
    )
