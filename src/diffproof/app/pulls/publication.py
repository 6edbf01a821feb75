"""What a reviewed pull request gets: inline comments, a summary and a check run."""

from collections.abc import Sequence
from urllib.parse import quote

from msgspec import Struct

from diffproof.analyzers.registry import built_in_tools
from diffproof.app.pulls.pull_review import Reviewed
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
MAX_SHARING = 200  # Findings in one thread.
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
    commands: bool = True  # Whether anything listens for them.


def publication(host: Host, reviewed: Reviewed, poster: Poster) -> Publication:
    pull, review = reviewed.pull, reviewed.review
    link, mark = linker(host, pull), SummaryMark(poster.scope, reviewed.ledger, reviewed.trail)
    placed = _by_thread(reviewed)[: poster.max_comments]
    room = MAX_BODY - len(marker(mark))

    def inline(threads: frozenset[str]) -> list[Inline]:
        new = ([f for f in group[:MAX_SHARING] if f.id not in threads] for group in placed)
        return [_inline(group, reviewed, poster, link) for group in new if group]

    return Publication(
        pull=pull,
        review=review,
        mark=mark,
        inline=inline,
        summary=lambda threads: bodies.summary(review, threads, link, room, poster.commands),
        check=_check(review, poster, link),
    )


def linker(host: Host, pull: Pull) -> markdown.Link:
    root = f"{host.web}/{pull.repo}/blob/{pull.head}"
    return lambda path, line: f"{root}/{quote(path)}" + (f"#L{line}" if line > 0 else "")


def _by_thread(reviewed: Reviewed) -> list[list[Finding]]:
    """The uses that one changed line breaks elsewhere share a comment on that line."""
    groups: dict[Anchor | str, list[Finding]] = {}
    for found in reviewed.review.findings:
        at = reviewed.anchors.get(found.id)
        if at and found.severity in ("critical", "high", "medium"):
            alone = found.from_model or at.overlaps(found)
            groups.setdefault(found.id if alone else at, []).append(found)
    return list(groups.values())


def _inline(
    group: Sequence[Finding], reviewed: Reviewed, poster: Poster, link: markdown.Link
) -> Inline:
    first, at = group[0], reviewed.anchors[group[0].id]
    outside = not first.from_model and built_in_tools().keys().isdisjoint(first.sources)
    mark = ThreadMark(
        scope=poster.scope,
        ids=tuple(finding.id for finding in group),
        paths=tuple(dict.fromkeys([at.path, *(finding.path for finding in group)])),
        head=reviewed.pull.head,
        from_model=first.from_model,
        tools=first.sources if outside else (),
    )
    room = MAX_BODY - len(marker(mark)) - 100  # For the line that will say that it is fixed.
    return Inline(mark, at, bodies.inline(group, link, room, on_its_lines=at.covers(first)))


def _check(review: Review, poster: Poster, link: markdown.Link) -> Check:
    excused = poster.advisory and review.status in ("failed", "needs_human") and not review.gaps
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
