"""The parts of a file in which a use of something altered can show as a fault."""

from collections.abc import Iterable, Sequence

from diffproof.analyzers.python.causes import LOOK_BACK, assigned_in
from diffproof.analyzers.python.mirror import Focus
from diffproof.analyzers.python.scanning import WORD, import_lines
from diffproof.analyzers.python.tools import Diagnostic
from diffproof.analyzers.python.users import Lines, Users
from diffproof.core.path_kinds import is_test_case
from diffproof.workspace.bodies import Body
from diffproof.workspace.tree import Tree

MAX_STEPS = 4  # From a function to its callers. Past this, the whole file is checked.


def worth_checking(head: Tree, edits: Lines, users: Users, lints: Sequence[Diagnostic]) -> Focus:
    """The edits, the uses and ruff's undefined names."""
    lines = {path: _with_fed(head.lines(path), uses) for path, uses in users.lines.items()}
    for path, numbers in edits.items():
        lines.setdefault(path, set()).update(numbers)
    for found in lints:
        if found.rule == "ruff/undefined-name":
            lines[found.path].add(found.line)
    handed = {path: _handed_to(head, path, users.lending.get(path, ())) for path in lines}
    return {p: None if more is None else sorted(lines[p] | more) for p, more in handed.items()}


def unseen(focus: Focus, done: dict[str, list[Body]]) -> Focus:
    """`done` has the files that ty has checked, each with the bodies that were left out."""
    left = {path: lines for path, lines in focus.items() if path not in done}
    for path, hollow in done.items():
        lines = focus[path]
        if inside := [body.lines[1] for body in hollow if lines is None or body.holds(lines)]:
            left[path] = inside
    return left


def _with_fed(lines: list[str], uses: Iterable[int]) -> set[int]:
    """With the lines just below that read what a use assigns."""
    found = set(uses)
    for use in sorted(found):
        if names := assigned_in(lines[use - 1]):
            below = enumerate(lines[use : use + LOOK_BACK], use + 1)
            found.update(n for n, line in below if any(name in line for name in names))
    return found


def _handed_to(head: Tree, path: str, lending: Iterable[int]) -> set[int] | None:
    """The lines that may get a value from these, or None if any may.

    A function that assigns nothing outside itself gives a value only to its callers.
    """
    if not (fresh := set(lending)):
        return set()
    text, found, followed = head.text(path) or "", set[int](), set[str]()
    closed = {n: body for body in head.bodies(path) if not body.defines for n in body.lines[:-1]}
    imports = import_lines(text)
    for _ in range(MAX_STEPS):
        found |= fresh
        if fresh - closed.keys() - imports:
            return None
        names = {closed[line].name for line in fresh & closed.keys()} - followed
        if not (names := {name for name in names if not is_test_case(path, name)}):
            return found
        followed |= names
        fresh = {n for n, line in enumerate(head.lines(path), 1) if _names_any(line, names)}
    return None


def _names_any(line: str, names: set[str]) -> bool:
    return any(name in line for name in names) and not names.isdisjoint(WORD.findall(line))
