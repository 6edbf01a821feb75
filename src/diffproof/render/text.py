"""The review for a terminal. One layout serves colour and plain."""

from collections.abc import Iterator, Sequence

from diffproof.core.finding import Finding
from diffproof.core.review import Review
from diffproof.core.wording import count
from diffproof.render import phrases, safe, sections, text_finding
from diffproof.render.pen import Pen
from diffproof.render.sections import Section
from diffproof.render.table import table

COLOURS = {
    "failed": "red",
    "incomplete": "yellow",
    "needs_human": "magenta",
    "skipped": "blue",
    "passed": "green",
}


def render(review: Review, *, verbose: bool = False, colour: bool = False, width: int = 100) -> str:
    pen = Pen(colour, width)
    clean = not (review.findings or review.gaps or verbose)
    shown = [
        *sections.warnings(review, safe.name, verbose),
        *sections.deliberation(review.deliberation, safe.name, verbose),
        *(sections.details(review, safe.name) if verbose else ()),
        *sections.coverage(review, safe.name, verbose),
        # The verdict has the total, which is all that a table of one row would say.
        *(() if clean and len(review.usage.by_stage) < 2 else sections.cost(review.usage)),
    ]
    indent = max([len("diffproof"), *(len(section.title) for section in shown)]) + 2
    summary = "" if clean else review.deliberation.summary
    blocks = [
        _heading(review, pen),
        pen.prose(summary) if summary else [],
        *_findings(review.findings, pen, verbose),
        [line for section in shown for line in _section(section, pen, indent)],
        _verdict(review, pen),
    ]
    between = "\n" if clean else "\n\n"
    return safe.log(between.join("\n".join(block) for block in blocks if block)) + "\n"


def _heading(review: Review, pen: Pen) -> list[str]:
    words = filter(None, [review.title, review.mode, review.model])
    lead = pen.paint("diffproof", bold=True)
    return pen.prose(f" {pen.mark('-')} ".join(words), len("diffproof") + 2, lead)


def _findings(findings: Sequence[Finding], pen: Pen, verbose: bool) -> Iterator[list[str]]:
    minor: list[str] = []
    for group, members in phrases.grouped(findings):
        if group:
            heading = f"{safe.line(group)} ({count(len(members), 'finding')})"
            yield [pen.paint(f"== {heading}", bold=True)]
        for finding in members:
            if verbose or finding.severity not in phrases.MINOR:
                yield text_finding.full(finding, pen, verbose)
            elif group:
                yield text_finding.brief(finding, pen)
            else:
                minor += text_finding.brief(finding, pen)
        if group:
            yield [pen.paint("==", bold=True)]
    yield minor


def _section(section: Section, pen: Pen, indent: int) -> list[str]:
    lines = [line for note in section.notes for line in pen.prose(note, indent)]
    if section.rows:
        header, *rows = table(section.header, section.rows, pen.width - indent).split("\n")
        lines += [" " * indent + row for row in (pen.paint(header, dim=True), *rows)]
    if section.footer:
        lines += pen.prose(section.footer, indent, dim=True)
    title = pen.paint(
        section.title, bold=True, fg="red" if section.title == sections.GAPS else None
    )
    return [title + lines[0][len(section.title) :], *lines[1:]]


def _verdict(review: Review, pen: Pen) -> list[str]:
    status = phrases.status(review)
    badge, indent = pen.badge(status, COLOURS[review.status]), len(status) + 3
    reasons = phrases.reasons(review)
    totals = f" {pen.mark('-')} ".join(phrases.totals(review))
    lines = pen.prose(reasons, indent, badge, bold=True)
    if review.findings or indent + len(reasons) + 2 + len(totals) > pen.width:
        return [*lines, *pen.prose(totals, indent, dim=True)]
    return [*lines[:-1], f"{lines[-1]}  {pen.paint(totals, dim=True)}"]
