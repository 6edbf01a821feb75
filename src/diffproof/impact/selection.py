"""Choose the code to show beside the changes to some files."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from diffproof.core.impact import Context
from diffproof.core.wording import count, some
from diffproof.impact import edits, paths, picks
from diffproof.impact.clues import Clue
from diffproof.impact.edits import Edit
from diffproof.impact.history import History
from diffproof.impact.languages import language
from diffproof.impact.packing import Packing
from diffproof.impact.picks import Pick
from diffproof.impact.uses import Uses
from diffproof.workspace.tree import Tree

DIFF_CONTEXT = 3
MIN_SCORE = 0.01  # Below this a line would only dilute the prompt.
FOLLOWED_USES = 25
WIDENED_USES = 6
RELATED_FILES = 5
LOOKALIKES = 4  # In each related file.
MIN_TEXT_LIKENESS = 0.55  # Outside code, one shared word is chance.
NAMED_CUTS = 6


def select(
    chunk: Sequence[Edit],
    clues: Sequence[Clue],
    uses: Uses,
    history: History,
    head: Tree,
    tokens: int,
) -> tuple[tuple[Context, ...], tuple[str, ...]]:
    """The context, and which lists of uses did not fit."""
    packing = Packing(head, {edit.path: _in_diff(edit) for edit in chunk}, tokens)
    found = [picks.of_use(clue, use) for clue in clues for use in uses.of(clue).best]
    found = [pick for pick in found if not packing.shows(pick.path, pick.line)]
    leading = [pick for pick in picks.pooled(found) if pick.relation == "use"]
    for pick in leading[:FOLLOWED_USES]:
        found += picks.consequences(pick, head)
    wanted = picks.vocabulary(edit for edit in chunk if paths.role(edit.path) == "source")
    for file in (*_users(chunk, leading), *_partners(chunk, history, uses.allows)):
        found += _lookalikes(file, wanted, head)
    around = [pick for edit in chunk for pick in picks.enclosing(edit)]
    around += [picks.widened(pick, head) for pick in leading[:WIDENED_USES]]
    ranked = picks.best_first([*picks.pooled(found), *around])
    packing.fill(pick for pick in ranked if pick.score >= MIN_SCORE)
    return packing.context(), _cuts(clues, uses, packing)


def _in_diff(edit: Edit) -> set[int]:
    spans = ((h.new_start - DIFF_CONTEXT, h.new_end + DIFF_CONTEXT) for h in edit.file.hunks)
    return {line for start, end in spans for line in range(start, end)}


def _users(chunk: Sequence[Edit], leading: Sequence[Pick]) -> Iterator[Pick]:
    """The files that depend most on the change, each as a pick with no line yet."""
    own = {edit.path for edit in chunk}
    best: dict[str, Pick] = {}
    for pick in leading:
        if pick.path not in own and paths.role(pick.path) == "source":
            best.setdefault(pick.path, pick)
    for pick in list(best.values())[:RELATED_FILES]:
        why = f"resembles the changed lines, in a file that uses {pick.name}"
        yield Pick(min(pick.score, 0.5) * 0.5, pick.path, 0, "use", pick.name, why)


def _partners(chunk: Sequence[Edit], history: History, allows: Callable[[str], bool]) -> list[Pick]:
    """The files that most often change with these, each as a pick with no line yet."""
    own = {edit.path for edit in chunk}
    found = []
    for edit in chunk:
        for path, together, commits in history.partners(edit.home):
            if path not in own and paths.role(path) == paths.role(edit.path) == "source":
                why = f"changed in {together} of the last {commits} commits to {edit.path}"
                score = 0.3 * together / (commits + 2)
                found.append(Pick(score, path, 0, "co-change", edit.path, why))
    best: dict[str, Pick] = {}
    for pick in picks.best_first(found):
        if len(best) < RELATED_FILES and allows(pick.path):
            best.setdefault(pick.path, pick)
    return list(best.values())


def _lookalikes(file: Pick, wanted: Counter[str], head: Tree) -> Iterator[Pick]:
    for likeness, line in picks.lookalikes(head.lines(file.path), wanted)[:LOOKALIKES]:
        if language(file.path) or likeness >= MIN_TEXT_LIKENESS:
            yield replace(file, score=file.score * likeness, line=line)


def _cuts(clues: Sequence[Clue], uses: Uses, packing: Packing) -> tuple[str, ...]:
    """One line for each altered thing whose uses are not all shown; the least share a line."""
    short: dict[str, str] = {}
    for clue in sorted(clues, key=lambda clue: -clue.weight):
        if clue.alteration and clue.alteration.how != edits.ADDED:
            best, total = uses.of(clue)
            shown = sum(packing.shows(use.path, use.line) for use in best)
            if shown < total:
                short.setdefault(clue.term, f"{clue.term}: {shown} of {count(total, 'use')} shown")
    lines, rest = list(short.values())[:NAMED_CUTS], list(short)[NAMED_CUTS:]
    return (*lines, *([f"Also cut: the uses of {some(rest)}"] if rest else []))
