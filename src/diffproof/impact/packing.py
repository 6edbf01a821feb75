"""Fit the best picks into a budget of tokens."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from diffproof.core.chat import estimate_tokens
from diffproof.core.impact import Context
from diffproof.impact.picks import Pick, span_of
from diffproof.workspace.tree import Tree

HEADER_TOKENS = 3  # The punctuation around a header, and the blank line after an excerpt.
# Of the budget. What the diff is near to must not crowd out what it is far from.
CAPS = {"enclosing": 0.25, "definition": 0.2, "test": 0.15, "co-change": 0.15, "use": 1.0}
MAX_MISFITS = 20  # Trying a pick means redacting its file, so stop once the budget is nearly spent.


class Packing:
    def __init__(
        self, head: Tree, in_diff: Mapping[str, set[int]], tokens: int, *, capped: bool = True
    ) -> None:
        self._head = head
        self._in_diff = in_diff
        self._left = tokens
        self._room = {
            relation: tokens * cap if capped else tokens for relation, cap in CAPS.items()
        }
        self._taken: list[Pick] = []
        self._lines: dict[str, dict[int, int]] = {}  # The rank of the pick that brought each line.

    def shows(self, path: str, line: int) -> bool:
        return line in self._lines.get(path, ()) or line in self._in_diff.get(path, ())

    def fill(self, picks: Iterable[Pick]) -> None:
        misfits = 0
        for pick in picks:
            if self._room[pick.relation] <= 0 or (
                not pick.span and self.shows(pick.path, pick.line)
            ):
                continue
            runs = list(self._new_runs(pick))
            cost = sum(self._cost(pick, run) for run in runs)
            if cost <= self._left:
                self._left -= cost
                self._room[pick.relation] -= cost
                lines = self._lines.setdefault(pick.path, {})
                lines |= {line: len(self._taken) for run in runs for line in run}
                self._taken.append(pick)
            elif (misfits := misfits + 1) == MAX_MISFITS:
                return

    def context(self) -> tuple[Context, ...]:
        """Adjoining lines make one excerpt, under the reason of the best pick among them."""
        runs = sorted(
            (min(lines[line] for line in run), run[0], run[-1])
            for lines in self._lines.values()
            for run in _runs(sorted(lines))
        )
        return tuple(self._describe(self._taken[rank], start, end) for rank, start, end in runs)

    def _describe(self, pick: Pick, start: int, end: int) -> Context:
        excerpt = self._head.excerpt(pick.path, start, end)
        return Context(excerpt=excerpt, relation=pick.relation, name=pick.name, why=pick.why)

    def _new_runs(self, pick: Pick) -> Iterator[list[int]]:
        lines = self._head.lines(pick.path)
        span = span_of(pick, self._head)
        wanted = range(max(span.start, 1), min(span.stop, len(lines) + 1))
        for run in _runs([line for line in wanted if not self.shows(pick.path, line)]):
            filled = [line for line in run if lines[line - 1].strip(" \t\r{}()[];,")]
            if filled:
                yield list(range(filled[0], filled[-1] + 1))

    def _cost(self, pick: Pick, run: list[int]) -> int:
        excerpt = self._head.excerpt(pick.path, run[0], run[-1])
        rows = "".join(f"{n}  {line}\n" for n, line in enumerate(excerpt.lines, excerpt.start))
        taken = self._lines.get(pick.path, {})
        joined = run[0] - 1 in taken or run[-1] + 1 in taken
        header = 0 if joined else estimate_tokens(f"{pick.path} {pick.why}") + HEADER_TOKENS
        return header + estimate_tokens(rows)


def _runs(lines: list[int]) -> list[list[int]]:
    groups = groupby(enumerate(lines), key=lambda pair: pair[1] - pair[0])
    return [[line for _, line in group] for _, group in groups]
