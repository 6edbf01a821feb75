"""A file in pieces that are worth finding: a function, a class's own lines, or what is between."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from diffproof.impact import text
from diffproof.impact.outline import CALLABLE, Outline
from diffproof.workspace.tree import Tree

MAX_LINES = 60
ATTRIBUTE = re.compile(r"\s*(#\[|@\w)")


class Passage(NamedTuple):
    symbol: str  # "Cart.total", or "" for code outside any definition.
    line: int
    end_line: int


def passages(tree: Tree, path: str) -> list[Passage]:
    """In order, and every line with a word on it is in exactly one."""
    outline = Outline(tree, path)
    lines = outline.lines
    owners = _parsed(outline) if outline.language else _guessed(lines)
    found = []
    for (symbol, _), run in groupby(range(len(lines)), key=owners.__getitem__):
        for piece in _pieces(lines, list(run)):
            filled = [at for at in piece if lines[at].strip()]
            if any(re.search(r"\w", lines[at]) for at in filled):
                found.append(Passage(symbol, filled[0] + 1, filled[-1] + 1))
    return found


def _parsed(outline: Outline) -> list[tuple[str, int]]:
    """For each line, the name and the line of the definition that it belongs to."""
    lines = outline.lines
    owners = [("", 0)] * len(lines)
    whole_until = 0
    for definition in outline.definitions:
        span = definition.lines
        minor = len(span) == 1 and (definition.owner or definition.local)
        if definition.kind not in (*CALLABLE, "class") or minor or span.start <= whole_until:
            continue
        if definition.kind != "class" and len(span) <= MAX_LINES:
            whole_until = span[-1]
        name = ".".join(filter(None, [definition.owner, definition.name]))
        # The syntax tree is of the file before redaction.
        shown = name if definition.name in lines[definition.line - 1] else ""
        for at in range(_with_comments(lines, span.start - 1), min(span[-1], len(lines))):
            owners[at] = (shown, definition.line)
    return owners


def _guessed(lines: list[str]) -> list[tuple[str, int]]:
    """In a language that we do not parse, a definition lasts until the next."""
    owners: list[tuple[str, int]] = []
    owner = ("", 0)
    for at, line in enumerate(lines):
        if not text.COMMENT.match(line) and (name := text.defined(line)):
            owner = (name, at + 1)
            start = _with_comments(lines, at)
            owners[start:] = [owner] * (at - start)
        owners.append(owner)
    return owners


def _with_comments(lines: list[str], start: int) -> int:
    while start and any(above.match(lines[start - 1]) for above in (text.COMMENT, ATTRIBUTE)):
        start -= 1
    return start


def _pieces(lines: list[str], run: list[int]) -> Iterator[range]:
    """A long run is cut at blank lines, where it has them."""
    start, stop = run[0], run[-1] + 1
    while stop - start > MAX_LINES:
        late = range(start + MAX_LINES, start + MAX_LINES // 2, -1)
        cut = next((at for at in late if not lines[at].strip()), start + MAX_LINES)
        yield range(start, cut)
        start = cut
    yield range(start, stop)
