"""Plain columns for a terminal."""

import re
from collections.abc import Sequence
from textwrap import wrap
from unicodedata import combining, east_asian_width

from diffproof.render import safe

WIDEST = 60  # A longer cell pushes its own row along, and not every other.
NARROWEST = 24  # Of a last column that is wrapped.


def table(header: Sequence[str], rows: Sequence[Sequence[object]], width: int = 0) -> str:
    """Safe, aligned lines with no final line break. The last column wraps to `width`, if given."""
    body = [[safe.name(str(value)) for value in row] for row in rows]
    cells = [[safe.name(title) for title in header], *body] if header else body
    widths = [min(WIDEST, max(map(_columns, column))) for column in zip(*cells, strict=True)]
    right = numeric(body) or [False] * len(widths)
    indent = sum(widths[:-1]) + 2 * (len(widths) - 1)
    lines = []
    for row in cells:
        last = [row[-1]]
        if width and not right[-1]:
            last = fold(row[-1], max(NARROWEST, width - indent)) or last
        padded = map(_pad, [*row[:-1], last[0]], widths, right)
        lines += ["  ".join(padded).rstrip(), *(" " * indent + rest for rest in last[1:])]
    return safe.log("\n".join(lines))


def numeric(rows: Sequence[Sequence[str]]) -> list[bool]:
    """Which columns hold figures, and so align to the right."""
    figure = re.compile(r"[-+$]?\d[\d,.]*%?|unknown|-|")
    return [
        any(column) and all(map(figure.fullmatch, column)) for column in zip(*rows, strict=True)
    ]


def fold(text: str, width: int) -> list[str]:
    """Wrap at spaces only, so that a path stays whole and clickable."""
    if len(text) <= width:
        return [text]
    return wrap(text, width, break_long_words=False, break_on_hyphens=False)


def _pad(text: str, width: int, right: bool) -> str:
    gap = " " * (width - _columns(text))
    return gap + text if right else text + gap


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(c) in "WF" else 1 for c in text if not combining(c))
