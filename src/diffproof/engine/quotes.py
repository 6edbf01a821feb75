"""Check a model's quote against the code that it was sent, and find its true line."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, islice
from typing import NamedTuple

from diffproof.core.finding import Citation
from diffproof.engine.answers import Quote
from diffproof.engine.listing import GAP, Listing, Row, Side

# What a model may copy along with the code: a sign and a line number, or a sign alone.
GUTTER = re.compile(r"(?m)^(?:[-+ ]? ?\d+(?:  |$)|[-+])")
TICKS = re.compile(r"\A\s*(?:```\w*\n|`+)|\n?(?<!`)`++\s*\Z")
ELISION = re.compile(rf"(?m)^[^\S\n]*(?:\.\.\.|…|{GAP})[^\S\n]*$")
MAX_DETAIL = 600
MAX_LINES = 100  # Of a quote that has to be looked for line by line.


class Span(NamedTuple):
    path: str
    side: Side
    start: int
    end: int
    text: str  # The rows that hold the quote, as they were sent.
    whole: bool = True  # The quote is exactly these lines, so a suggestion can replace them.

    def citation(self) -> Citation:
        detail = self.text.strip()[:MAX_DETAIL]
        return Citation(kind="code", path=self.path, line=self.start, detail=detail, side=self.side)


def locate(quote: Quote, listings: Iterable[Listing]) -> Span | None:
    """Where the quote stands, nearest to the line that the model gave. Spacing is ignored."""
    sent: dict[str, list[Listing]] = defaultdict(list)
    for listing in listings:
        sent[listing.path].append(listing)
    path = quote.path if quote.path in sent else re.sub(r"^(\./|[ab]/|/)", "", quote.path.strip())
    if path not in sent:  # A name without its folders will do, if only one file has it.
        same = [name for name in sent if name.endswith(f"/{path}")]
        path = same[0] if len(same) == 1 else path
    if not re.search(r"\w", quote.quote):
        return None

    def nearest(text: str) -> Span | None:
        spans = [span for listing in sent[path] for span in _occurrences(text, listing)]
        return min(spans, key=lambda s: _rank(s, quote.line), default=None)

    bare = GUTTER.sub("", TICKS.sub("", quote.quote.strip("\n")))
    if span := nearest(quote.quote) or nearest(bare):
        return span
    # It may skip lines, or mix removed with added ones. Each line must still be real.
    lines = dict.fromkeys(filter(str.strip, ELISION.sub("", bare).split("\n")))
    real = [span for line in islice(lines, MAX_LINES) if (span := nearest(line))]
    if not real or len(real) < len(lines):
        return None
    return min(real, key=lambda s: (s.side == "base", _rank(s, quote.line)))._replace(whole=False)


def _rank(span: Span, line: int) -> tuple[int, bool, bool]:
    return max(span.start - line, line - span.end, 0), span.side == "base", not span.whole


def _occurrences(text: str, listing: Listing) -> Iterable[Span]:
    needle = _squeezed(text)
    if not needle:
        return
    sides: dict[Side, list[Row]] = defaultdict(list)
    for row in listing.rows:
        sides["base" if "base" in (row.side, listing.side) else "head"].append(row)
    for side, rows in sides.items():
        squeezed = [_squeezed(row.text) for row in rows]
        ends = list(accumulate(map(len, squeezed)))
        lengths: dict[int, int] = defaultdict(int)  # A long line has several rows.
        for row, code in zip(rows, squeezed, strict=True):
            lengths[row.line] += len(code)
        for match in re.finditer(re.escape(needle), "".join(squeezed)):
            held = rows[bisect_right(ends, match.start()) : bisect_right(ends, match.end() - 1) + 1]
            lines = {row.line for row in held}
            start, end = held[0].line, held[-1].line
            shown = "\n".join(row.text for row in held)
            whole = sum(lengths[line] for line in lines) == len(needle)
            if len(lines) == end - start + 1:
                yield Span(listing.path, side, start, end, shown, whole)


def _squeezed(text: str) -> str:
    return "".join(text.split())
