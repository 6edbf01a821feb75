"""The review for a terminal. One layout serves colour and plain."""

from collections.abc import Iterator, Sequence
from itertools import groupby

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
    summary = "" if clean else review.deliberation.summary
    blocks = [
        _heading(review, pen),
        pen.prose(summary) if summary else [],
        *_findings(review.findings, pen, verbose),
        *_sections(shown, pen),
        _verdict(review, pen),
    ]
    between = "\n" if clean else "\n\n"
    return safe.log(between.join("\n".join(block) for block in blocks if block)) + "\n"


def _heading(review: Review, pen: Pen) -> list[str]:
    words = filter(None, [review.title, review.mode, review.model])
    lead = pen.paint("diffproof", bold=True)
    return pen.prose(f" {pen.mark('-')} ".join(words), len("diffproof") + 2, lead)


def _findings(findings: Sequence[Finding], pen: Pen, verbose: bool) -> Iterator[list[str]]:
    minor: list[Finding] = []
    for group, members in phrases.grouped(findings):
        if group:
            yield _group(group, members, pen, verbose)
        elif phrases.is_minor(members[0], verbose):
            minor += members
        else:
            yield text_finding.full(members[0], pen, verbose)
    yield [line for finding in minor for line in text_finding.brief(finding, pen)]


def _group(heading: str, members: Sequence[Finding], pen: Pen, verbose: bool) -> list[str]:
    lines = pen.prose(f"{heading} ({count(len(members), 'finding')})", bold=True)
    bar, inner = pen.paint(pen.mark("|"), dim=True), Pen(pen.colour, pen.width - 2)
    for finding in members:
        if phrases.is_minor(finding, verbose):
            shown = text_finding.brief(finding, inner)
        else:
            shown = text_finding.full(finding, inner, verbose)
        lines += [f"{bar} {line}".rstrip() for line in ("", *shown)]
    return lines


def _sections(shown: Sequence[Section], pen: Pen) -> Iterator[list[str]]:
    """Notes run together, and each table stands apart."""
    indent = max([len("diffproof"), *(len(section.title) for section in shown)]) + 2
    for _, run in groupby(shown, key=lambda section: section.title if section.rows else None):
        yield [line for section in run for line in _section(section, pen, indent)]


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
    dot = f"{pen.mark('-')} "
    totals = f" {dot}".join(phrases.totals(review))
    lines = pen.prose(reasons, indent, badge, bold=True)
    if review.findings or indent + len(reasons) + 3 + len(totals) > pen.width:
        return [*lines, *pen.prose(totals, indent, dim=True)]
    return [*lines[:-1], f"{lines[-1]} {pen.paint(dot + totals, dim=True)}"]
