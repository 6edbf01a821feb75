"""A project's health, and an audit, for a terminal."""

from diffproof.core.health import Audit, Health
from diffproof.core.wording import count, minute, some
from diffproof.render import phrases, safe, text_finding
from diffproof.render.pen import Pen
from diffproof.render.table import table

INDENT = 11
UNREAD = "No model read any file. `diffproof status` says how to set or mend one."


def render_health(health: Health, pen: Pen, verbose: bool) -> str:
    return _joined([*_issues(health, pen, verbose), _summary(health, pen)])


def render_audit(audit: Audit, pen: Pen, verbose: bool) -> str:
    review, read = audit.review, audit.model_read
    seen = f"Read {count(len(read), 'file')}, chosen by risk: {some(read, 50 if verbose else 5)}. "
    model = f"It did not review the other {count(len(audit.model_unread), 'file')}."
    model = seen + model * bool(audit.model_unread) if read else UNREAD
    spent = phrases.totals(review)[-2 if review.usage.calls else -1 :]
    status = [phrases.status(review), phrases.reasons(review), *spent]
    lines = [
        *_summary(audit.health, pen),
        *_note("Model", model, pen),
        *_note("Gate", f" {pen.mark('-')} ".join(filter(None, status)), pen),
    ]
    return _joined([*_issues(audit.health, pen, verbose), lines])


def _issues(health: Health, pen: Pen, verbose: bool) -> list[list[str]]:
    total = sum(health.counts.values())
    heading = f"Top issues: {len(health.top)} of {total:,}" if total else "No issues were found."
    blocks = [[pen.paint(heading, bold=True)]]
    blocks += [
        text_finding.brief(finding, pen)
        if phrases.is_minor(finding, verbose)
        else text_finding.full(finding, pen, verbose)
        for finding in health.top
    ]
    if health.hot_spots:
        rows = [[s.path, s.commits, s.authors, s.branches, s.findings] for s in health.hot_spots]
        spots = table(["Hot spots", "Commits", "Authors", "Branches", "Findings"], rows, pen.width)
        header, *rest = spots.split("\n")
        blocks.append([pen.paint(header, bold=True), *rest])
    return blocks


def _summary(health: Health, pen: Pen) -> list[str]:
    counts = ", ".join(f"{n:,} {severity}" for severity, n in health.counts.items() if n)
    checked = f"{count(health.files, 'file')} with {some(health.tools, 30) or 'no tool'}"
    measured = f"{health.points:g} points in {count(health.lines, 'line')}"
    notes = [
        ("Health", _score(health)),
        ("Formula", f"{measured}, {health.tangled:.1%} tangled. {health.formula}"),
        ("Findings", counts),
        ("Trend", _trend(health)),
        ("Checked", checked + f"; {health.skipped:,} skipped" * bool(health.skipped)),
        *(("Missed", phrases.gap_note(gap, safe.name)) for gap in health.gaps),
        *(("Note", notice) for notice in health.notices),
    ]
    return [line for label, text in notes if text for line in _note(label, text, pen)]


def _score(health: Health) -> str:
    if health.score is None:
        return "No score: there is nothing to check."
    return f"{health.score}/100" + " at best: the check is incomplete" * bool(health.gaps)


def _trend(health: Health) -> str:
    if not (trend := health.trend) or health.score is None:
        return ""
    moved = f"{health.score - trend.score:+d}" if health.score != trend.score else "No change"
    when = minute(trend.since)
    return f"{moved} since {when}: {trend.new:,} new, {trend.resolved:,} resolved."


def _note(label: str, text: str, pen: Pen) -> list[str]:
    return pen.prose(text, INDENT, pen.paint(label, bold=True))


def _joined(blocks: list[list[str]]) -> str:
    return safe.log("\n\n".join("\n".join(block) for block in blocks))
