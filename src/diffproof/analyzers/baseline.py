"""Tell the problems that a change introduced from those that it only moved."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Sequence

from msgspec import Struct

from diffproof.core.change import FileChange
from diffproof.core.finding import Finding
from diffproof.workspace.opening import Workspace


class Problem(Struct, frozen=True):
    """A finding on one revision."""

    finding: Finding
    # What it is about wherever it stands: an undefined name, a secret's hash. Never a line number.
    subject: str = ""


Placed = list[tuple[Problem, list[Hashable | None]]]
WAYS = 5


def introduced(
    workspace: Workspace, head: Sequence[Problem], base: Sequence[Problem]
) -> list[Finding]:
    """The problems at head that no problem at base accounts for, each used once.

    `base` should cover the old paths of all changed files, or code moved between files looks new.
    """
    at_head = {file.path: file for file in workspace.change.files}
    at_base = {file.old_path: file for file in workspace.change.files}

    def places(problem: Problem, old: bool) -> list[Hashable | None]:
        """Ways to recognise a problem, surest first. None never matches."""
        finding = problem.finding
        file = (at_base if old else at_head).get(finding.path)
        path = file.path if file else finding.path
        lines = (workspace.base if old else workspace.head).lines(finding.path)
        text = "".join("".join(lines[finding.line - 1 : finding.line]).split())
        hunk = _hunk_at(file, finding.line, old)
        line = file.line_at_head(finding.line) if file and old else finding.line
        return [
            (path, line) if hunk is None else None,  # On a line that the change left alone.
            None if hunk is None else (path, text),  # Moved or reindented in its file.
            None if hunk is None else text,  # Moved to another file.
            None if hunk is None else (path, hunk),  # Edited where it stood.
            None if hunk is None else problem.subject or None,  # Both moved and edited.
        ]

    new = [(problem, places(problem, old=False)) for problem in head]
    spare = [(problem, places(problem, old=True)) for problem in base]
    for way in range(WAYS):
        new, spare = _cancel(new, spare, way)
    return [problem.finding for problem, _ in new]


def _hunk_at(file: FileChange | None, line: int, old: bool) -> int | None:
    """Which of the file's hunks holds a line."""
    if not file:
        return None
    index = bisect_right(file.hunks, line, key=lambda h: h.old_end if old else h.new_end)
    hunk = file.hunks[index] if index < len(file.hunks) else None
    return index if hunk and line in (hunk.removed if old else hunk.added) else None


def _cancel(new: Placed, spare: Placed, way: int) -> tuple[Placed, Placed]:
    """Both lists without the pairs that are the same problem in one way."""
    waiting: dict[Hashable, Placed] = defaultdict(list)
    for problem, places in spare:
        waiting[problem.finding.rule, problem.subject, places[way]].append((problem, places))
    unmatched = []
    for problem, places in new:
        twins = waiting[problem.finding.rule, problem.subject, places[way]]
        if twins and places[way] is not None:
            twins.pop()
        else:
            unmatched.append((problem, places))
    return unmatched, [placed for twins in waiting.values() for placed in twins]
