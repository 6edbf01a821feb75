"""A stored diff as numbered lines, with each finding under the line that it concerns."""

from collections.abc import Sequence
from itertools import groupby

from markupsafe import Markup
from msgspec import Struct

from diffproof.core.finding import Finding
from diffproof.server.pages import highlighting
from diffproof.store.records import FileDiff

# Colouring is slow, so a page brings this many lines of it, and the browser asks for the rest.
COLOURED_LINES = 300
BLOCK = 100  # In a large diff, the browser lays out a block only when it comes into view.
SIGNS = {"+": "add", "-": "del", " ": "same"}


class Line(Struct):
    sign: str
    old: int | None
    new: int | None
    text: str
    hunk: int


class Placed(Struct, frozen=True):
    finding: Finding
    here: bool  # Otherwise the line only caused it, and it lies elsewhere.


class Block(Struct, frozen=True):
    html: Markup
    size: int  # In quarters of a full block, from which the browser estimates its height.
    after_gap: bool
    findings: list[Placed]


class File(Struct, frozen=True, kw_only=True):
    number: int
    diff: FileDiff
    added: int
    removed: int
    blocks: list[Block]
    findings: int
    coloured: bool


def lay_out(
    diff: Sequence[FileDiff], findings: Sequence[Finding]
) -> tuple[list[File], list[Finding]]:
    """The files, and the findings that have no line in them."""
    numbered = [lines_of(file) for file in diff]
    shown = {
        (file.path, line.old if file.status == "deleted" else line.new): (number, index)
        for number, (file, lines) in enumerate(zip(diff, numbered, strict=True))
        for index, line in enumerate(lines)
    }
    under: list[dict[int, list[Placed]]] = [{} for _ in diff]
    outside = []
    for finding in findings:
        cause = finding.cause and shown.get((finding.cause.path, finding.cause.line))
        first = shown.get((finding.path, finding.line))
        if spot := (first and shown.get((finding.path, finding.end_line))) or first or cause:
            under[spot[0]].setdefault(spot[1], []).append(Placed(finding, bool(first)))
        else:
            outside.append(finding)
    files, room = [], COLOURED_LINES
    for number, (file, lines) in enumerate(zip(diff, numbered, strict=True)):
        fits = len(lines) <= room
        room -= len(lines) * fits
        code = colours(file.path, lines) if fits else highlighting.plain([n.text for n in lines])
        files.append(
            File(
                number=number,
                diff=file,
                added=sum(line.sign == "+" for line in lines),
                removed=sum(line.sign == "-" for line in lines),
                blocks=_blocks(lines, code, under[number]),
                findings=sum(map(len, under[number].values())),
                coloured=fits,
            )
        )
    return files, outside


def lines_of(file: FileDiff) -> list[Line]:
    lines: list[Line] = []
    shift = hunk = 0
    last = None
    for sign, number, text, after_gap in file.rows:
        if (sign, number) == last:
            lines[-1].text += text
            continue
        last, hunk = (sign, number), hunk + after_gap
        old = {"+": None, "-": number, " ": number - shift}[sign]
        lines.append(Line(sign, old, None if sign == "-" else number, text, hunk))
        shift += (sign == "+") - (sign == "-")
    return lines


def colours(path: str, lines: Sequence[Line]) -> list[Markup]:
    """Each side of a hunk is read alone, since the two together are not a program."""
    code: dict[int, Markup] = {}
    for _, members in groupby(range(len(lines)), lambda index: lines[index].hunk):
        hunk = list(members)
        has_removed = any(lines[index].sign == "-" for index in hunk)
        for other in "+-" if has_removed else "-":
            side = [index for index in hunk if lines[index].sign != other]
            marked = highlighting.coloured(path, [lines[index].text for index in side])
            code.update(zip(side, marked, strict=True))
    return [code[index] for index in range(len(lines))]


def row(style: str, old: int | None, new: int | None, code: Markup) -> str:
    """Not in a template, because a large diff has thousands."""
    numbers = f'data-old="{old or ""}" data-new="{new or ""}"'
    return f'<div class="line {style}"><i {numbers}></i><code>{code}</code></div>'


def _blocks(lines: list[Line], code: list[Markup], under: dict[int, list[Placed]]) -> list[Block]:
    blocks, start = [], 0
    for end, line in enumerate(lines, 1):
        full, last = end - start == BLOCK, end == len(lines) or lines[end].hunk != line.hunk
        if full or last or end - 1 in under:
            pairs = zip(lines[start:end], code[start:end], strict=True)
            html = Markup("".join(row(SIGNS[n.sign], n.old, n.new, text) for n, text in pairs))
            after_gap = start > 0 and lines[start - 1].hunk != line.hunk
            blocks.append(
                Block(html, round(4 * (end - start) / BLOCK), after_gap, under.get(end - 1, []))
            )
            start = end
    return blocks
