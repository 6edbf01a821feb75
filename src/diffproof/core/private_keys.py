"""The lines of a PEM private key, however it is quoted, indented, escaped or cut off."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

MARKER = r"----[- ](BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?[- ]----"
# Base64, with the escapes that JSON writers use in it. The n of \n is no part of it.
RUN = r"(?<!\\)(?:[A-Za-z0-9+/=]++|\\/|\\u00[23][bBdD])++"
ONLY_BASE64 = r"(?:[A-Za-z0-9+/=\s]|\\+[nr])*+"
FULL_LINE = 40
MAX_GAP = 160  # Between two lines: quotes, indentation, a log's time stamp, a cipher header.
MAX_KEY = 20_000


def private_keys(text: str) -> Iterator[list[Span]]:
    """For each key, the spans of its base64. Code that only names the markers has none."""
    if "PRIVATE KEY" not in text:
        return
    markers = list(re.finditer(MARKER, text))
    for before, marker, after in zip([None, *markers], markers, [*markers[1:], None], strict=False):
        spans = []
        if marker[1] == "BEGIN":
            end = min(after.start() if after else len(text), marker.end() + MAX_KEY)
            closed = after is not None and after[1] == "END" and after.start() == end
            spans = _after_begin(text, marker.end(), end, closed)
        elif not before or before[1] == "END":
            start = max(before.end() if before else 0, marker.start() - MAX_KEY)
            spans = _chain(text, _runs(text, start, marker.start())[::-1], marker.start())[::-1]
        if spans:
            yield spans


def _after_begin(text: str, start: int, end: int, closed: bool) -> list[Span]:
    runs = _runs(text, start, end)
    chain = _chain(text, runs, start)
    bare = re.compile(ONLY_BASE64).fullmatch(text, start, end)
    if closed and (chain or bare):
        return runs
    cut_in_first_line = runs and text.startswith(("MI", "MH", "MC4", "b3Bl"), runs[0][0])
    return chain or (runs[:1] if cut_in_first_line and runs[0][0] - start < FULL_LINE else [])


def _runs(text: str, start: int, end: int) -> list[Span]:
    """Stretches of base64, but not line numbers or the signs of a diff."""
    found = re.compile(RUN).finditer(text, start, end)
    return [run.span() for run in found if len(run[0]) > 2 and run[0].strip("0123456789+")]


def _chain(text: str, runs: list[Span], edge: int) -> list[Span]:
    """The full lines that follow one another away from a marker, and the short one at an end."""
    chain: list[Span] = []
    for start, end in runs:
        forwards = start >= edge
        gap = text[edge:start] if forwards else text[end:edge]
        if len(gap) > MAX_GAP or "[REDACTED]" in gap:
            break
        run = text[start:end]
        full = len(run) >= FULL_LINE and run != run.lower()
        adjacent = not re.search(r"(?<!\\)[A-Za-z]", gap) and not run.islower()
        if full or (adjacent and (chain or not forwards)):
            chain.append((start, end))
            edge = end if forwards else start
    return chain if any(end - start >= FULL_LINE for start, end in chain) else []
