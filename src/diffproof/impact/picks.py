"""The stretches of code that compete for a place in the prompt."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from diffproof.impact import paths, text
from diffproof.impact.clues import Clue
from diffproof.impact.edits import Edit
from diffproof.impact.outline import CALLABLE
from diffproof.impact.uses import Use
from diffproof.workspace.tree import Tree

Relation = Literal["use", "enclosing", "definition", "test", "co-change"]

NEARBY = 3  # Uses this close share one excerpt, and so add to each other's worth.
DEFINITION_LINES = 12
ENCLOSING_LINES = 30
FOLLOWED_LINES = 60
WIDE_MARGIN = 10
ASSIGNED = re.compile(r"([\w\s,(){}\[\].]+?)(?::[^=]+)?(?::=|(?<![=!<>])=(?![=>]))")


class Pick(Struct, frozen=True):
    score: float
    path: str
    line: int
    relation: Relation
    name: str
    why: str
    span: range | None = None  # By default, the statement on `line` and a little around it.


def best_first(picks: Iterable[Pick]) -> list[Pick]:
    return sorted(picks, key=lambda pick: (-pick.score, pick.path, pick.line, pick.why))


def of_use(clue: Clue, use: Use) -> Pick:
    relation: Relation = "test" if paths.role(use.path) == "test" else "use"
    verb, about = "uses", clue.about
    if use.defines and clue.form == "member":
        verb = "overrides or shares the name of"
    elif use.defines:
        relation, verb = "definition", "defines"
    elif use.namesake != "no" and clue.alteration:
        verb = "only shares a name with" if use.namesake == "yes" else "may only share a name with"
        about = clue.alteration.label
    name = clue.home if clue.form == "line" else clue.term
    return Pick(use.score, use.path, use.line, relation, name, f"{verb} {about}")


def pooled(picks: Iterable[Pick]) -> list[Pick]:
    """One pick a line. A line that several clues lead to, or lead near, is worth more."""
    by_line: dict[tuple[str, int], dict[str, Pick]] = {}
    for pick in best_first(picks):
        by_line.setdefault((pick.path, pick.line), {}).setdefault(pick.name, pick)
    totals = {place: sum(p.score for p in named.values()) for place, named in by_line.items()}
    result = []
    for (path, line), named in by_line.items():
        near = sum(
            totals.get((path, line + step), 0) for step in range(-NEARBY, NEARBY + 1) if step
        )
        pick, own = next(iter(named.values())), totals[path, line]
        score = own + min(near * 0.4, own * 2)
        result.append(replace(pick, score=score))
    return best_first(result)


def span_of(pick: Pick, head: Tree) -> range:
    lines = head.lines(pick.path)
    if pick.span:
        return pick.span
    if text.defined(lines[pick.line - 1]) == pick.name:
        return range(pick.line, text.block_end(lines, pick.line, DEFINITION_LINES) + 1)
    margin = 2 if pick.score >= 0.1 else 1
    return range(pick.line - margin, text.statement_end(lines, pick.line, 6) + margin + 1)


def enclosing(edit: Edit) -> Iterator[Pick]:
    """The function around each hunk: whole if it is short, else its head and the nearby lines."""
    weight = 0.3 if paths.role(edit.path) == "source" else 0.02
    hunks = edit.file.hunks if edit.file.status != "added" else ()
    for hunk in hunks:
        around = [d for d in edit.new.around(hunk.new_start) if d.kind in CALLABLE]
        if not around:
            continue
        function, score = around[-1], weight / len(hunks) ** 0.5
        spans = [function.lines]
        if len(function.lines) > ENCLOSING_LINES:
            head_end = text.statement_end(edit.new.lines, function.line, 8)
            start, stop = function.lines.start, function.lines.stop
            near = range(max(hunk.new_start - 10, start), min(hunk.new_end + 10, stop))
            spans = [range(function.line, head_end + 1), near]
        why = f"the rest of {function.name}(), around the change"
        for span in spans:
            yield Pick(score, edit.path, span.start, "enclosing", function.name, why, span)


def widened(pick: Pick, head: Tree) -> Pick:
    """More of the function around a use, for when the budget allows."""
    lines = head.lines(pick.path)
    function, start = text.enclosing(lines, pick.line)
    end = pick.line + WIDE_MARGIN
    if function:
        end = text.block_end(lines, start, end - start + 1)
    span = range(max(pick.line - WIDE_MARGIN, start if function else 1), end + 1)
    return replace(pick, score=pick.score * 0.15, span=span)


def consequences(pick: Pick, head: Tree) -> Iterator[Pick]:
    """Where a use's result goes: into a variable, or out to the callers in the same file."""
    lines = head.lines(pick.path)
    function, start = text.enclosing(lines, pick.line)
    assigned = ASSIGNED.match(lines[pick.line - 1].partition(pick.name)[0])
    variables = set(text.WORD.findall(assigned[1])) - text.KEYWORDS if assigned else set()
    if variables:
        end = (
            text.block_end(lines, start, pick.line - start + FOLLOWED_LINES)
            if function
            else len(lines)
        )
        readers = _holding(
            lines, variables, range(pick.line + 1, min(end, pick.line + FOLLOWED_LINES) + 1)
        )
        for line in readers[:4]:
            why = f"reads the result of line {pick.line}, which {pick.why}"
            yield Pick(
                pick.score * 0.6 / len(readers) ** 0.5, pick.path, line, "use", pick.name, why
            )
    if function and text.is_name(function):
        callers = [n for n in _holding(lines, {function}, range(1, len(lines) + 1)) if n != start]
        for line in callers[:3]:
            why = f"uses {function}, which {pick.why}"
            yield Pick(pick.score * 0.4 / len(callers), pick.path, line, "use", function, why)


def _holding(lines: Sequence[str], names: set[str], numbers: range) -> list[int]:
    likely = sorted({n for name in names for n in numbers if name in lines[n - 1]})
    return [
        number
        for number in likely
        if names.intersection(text.WORD.findall(lines[number - 1]))
        and not text.COMMENT.match(lines[number - 1])
    ]


def vocabulary(changed: Iterable[Edit]) -> Counter[str]:
    """How many of the changed lines hold each word, and each pair such as `request.headers`."""
    lines = (line for edit in changed for line in (*edit.removed.values(), *edit.added.values()))
    return Counter(term for line in lines for term in {*text.words(line), *text.chains(line)})


def lookalikes(lines: Sequence[str], wanted: Counter[str]) -> list[tuple[float, int]]:
    """The lines most like the changed ones, best first, each with a likeness up to 1."""
    shared = {
        number: sorted(common | (wanted.keys() & text.chains(line)))
        for number, line in enumerate(lines, 1)
        if (common := wanted.keys() & text.WORD.findall(line))
        and not text.COMMENT.match(line)
        and not text.IMPORT.match(line[: text.MAX_COLUMNS])
    }
    counts = Counter(term for common in shared.values() for term in common)
    worth = {term: (min(wanted[term], 4) / counts[term]) ** 0.5 for term in counts}
    scored = sorted((-sum(map(worth.__getitem__, common)), n) for n, common in shared.items())
    return [(score / (score - 2), number) for score, number in scored]
