"""One finding in a terminal, as lines that must still go through `safe.log`."""

from collections.abc import Sequence
from textwrap import dedent

from diffproof.core.finding import Finding
from diffproof.render import phrases, safe
from diffproof.render.pen import Pen
from diffproof.render.phrases import Proof

COLOURS = {"critical": "magenta", "high": "red", "medium": "yellow", "low": "blue", "info": "cyan"}
MOST_LINES = 14  # Of one piece of code, unless the report is verbose.
LONGEST_LINE = 400  # Code is left to the terminal to wrap, but a minified line would fill it.
LABEL = 16  # Where the text beside a label starts.


def full(finding: Finding, pen: Pen, verbose: bool) -> list[str]:
    badge = pen.badge(finding.severity, COLOURS[finding.severity])
    about = f" {pen.mark('-')} ".join(filter(None, [*phrases.origin(finding), finding.id]))
    where = _place(finding.path, finding.line, pen)
    lines = [
        *pen.prose(finding.title, len(finding.severity) + 3, badge, bold=True),
        f"  {where}  {pen.paint(safe.line(about), dim=True)}",
    ]
    if excerpt := _excerpt(finding, pen):
        lines += ["", *_shorten(excerpt, pen, verbose, 2)]
    body = pen.prose(message, 2) if (message := phrases.explanation(finding)) else []
    for proof in phrases.proofs(finding):
        body += _proof(proof, pen, verbose)
    if finding.disputed:
        body += pen.prose(finding.disputed, LABEL, _label("Disputed", pen))
    if diff := phrases.suggested_diff(finding):
        first, *rest = _shorten(_diff(diff, pen), pen, verbose, 0)
        body += [_label("Suggestion", pen) + first, *(" " * LABEL + line for line in rest)]
    return [*lines, "", *body] if body else lines


def brief(finding: Finding, pen: Pen) -> list[str]:
    badge = pen.badge(finding.severity, COLOURS[finding.severity])
    about = f" {pen.mark('-')} ".join(filter(None, [finding.rule, finding.id]))
    where = _place(finding.path, finding.line, pen)
    indent = max(7, len(finding.severity) + 3)
    return [
        *pen.prose(finding.title, indent, badge),
        f"{' ' * indent}{where}  {pen.paint(safe.line(about), dim=True)}",
    ]


def _excerpt(finding: Finding, pen: Pen) -> list[str]:
    rows = phrases.numbered(finding)
    digits = len(str(rows[-1][0])) if rows else 0
    language = phrases.language(finding.path)
    lines = []
    for number, text, marked in rows:
        gutter = f"{pen.mark('>') if marked else ' '} {number:>{digits}} {pen.mark('|')}"
        if marked:
            gutter = pen.paint(gutter, fg=COLOURS[finding.severity], bold=True)
        else:
            gutter = pen.paint(gutter, dim=True)
        lines.append(f"  {gutter} {pen.source(_code(text), language)}".rstrip())
    return lines


def _proof(proof: Proof, pen: Pen, verbose: bool) -> list[str]:
    note = pen.paint(f" ({proof.note})", dim=True) if proof.note else ""
    lines = [_label(proof.label, pen) + _place(proof.path, proof.line, pen) + note]
    if not proof.detail.strip():
        return lines
    if not proof.quoted:
        return [*lines, *pen.prose(proof.detail, LABEL)]
    bar, language = pen.paint(pen.mark("|"), dim=True), phrases.language(proof.path)
    quoted = [
        f"{' ' * LABEL}{bar} {pen.source(_code(text), language)}".rstrip()
        for text in dedent(proof.detail.replace("\r\n", "\n")).strip("\n").split("\n")
    ]
    return [*lines, *_shorten(quoted, pen, verbose, LABEL)]


def _diff(diff: Sequence[str], pen: Pen) -> list[str]:
    texts = dedent("\n".join(_code(line[2:]) for line in diff)).split("\n")
    colours = {"- ": "red", "+ ": "green"}
    return [
        pen.paint((line[:2] + text).rstrip(), fg=colours.get(line[:2]))
        for line, text in zip(diff, texts, strict=True)
    ]


def _shorten(lines: list[str], pen: Pen, verbose: bool, indent: int) -> list[str]:
    if verbose or len(lines) <= MOST_LINES + 1:
        return lines
    rest = f"... {len(lines) - MOST_LINES:,} more lines, which --verbose shows"
    return [*lines[:MOST_LINES], " " * indent + pen.paint(rest, dim=True)]


def _code(text: str) -> str:
    return safe.fragment(phrases.clip(text, LONGEST_LINE).expandtabs(4)).rstrip()


def _label(word: str, pen: Pen) -> str:
    return f"  {pen.paint(word, bold=True)}{' ' * (LABEL - 2 - len(word))}"


def _place(path: str, line: int, pen: Pen) -> str:
    return pen.paint(safe.name(phrases.place(path, line)), underline=True)
