"""The code that may depend on what a change alters."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from diffproof.analyzers.python.interface import Altered
from diffproof.analyzers.python.mirror import Focus
from diffproof.analyzers.python.modules import SUFFIXES, WORD, Modules, import_lines
from diffproof.analyzers.python.tools import Diagnostic
from diffproof.core.limits import MAX_SOURCE_BYTES
from diffproof.workspace.bodies import Body, is_test_case
from diffproof.workspace.tree import Tree, any_of

# More files than this mention a name by chance, so they must also mention where it lives.
COMMON = 60
MAX_HOPS = 3

Lines = dict[str, list[int]]  # By path.


class Users(NamedTuple):
    lines: Lines  # That may mean something altered.
    altered: list[Altered]  # With aliases and subclasses.


def users_of(head: Modules, altered: Sequence[Altered], changed: Collection[str]) -> Users:
    lines: Lines = defaultdict(list)
    known, fresh = list(altered), list(altered)
    for _ in range(MAX_HOPS):
        if not fresh:
            break
        mentions, passed_on = _mentions(head.tree, fresh)
        following = []
        for each in fresh:
            paths = set(mentions[each.handle])
            if len(paths) > COMMON or _is_lent(each):
                paths &= {*mentions[each.module], *mentions[each.owner], *changed}
            head.tree.load(paths)
            found = {p: _uses(head, each, p, mentions[each.handle][p]) for p in paths}
            for path in filter(found.get, found):
                lines[path] += found[path]
            following += [
                each._replace(owner=name) if each.owner else each._replace(name=name)
                for path, name in passed_on[each.handle]
                if found.get(path) and (not each.owner or each.handle == each.owner)
            ]
        fresh = sorted(set(following) - set(known))
        known += fresh
    return Users(dict(lines), known)


def still_to_check(
    head: Tree, edits: Lines, users: Users, lints: Sequence[Diagnostic], done: dict[str, list[Body]]
) -> Focus:
    """The edits, the uses and ruff's undefined names, as far as ty has not been shown them.

    `done` has the files that it has checked, each with the bodies that were left out.
    """
    paths = edits | users.lines
    lines = {path: {*edits.get(path, ()), *users.lines.get(path, ())} for path in paths}
    for found in lints:
        if found.rule == "ruff/undefined-name":
            lines[found.path].add(found.line)
    focus = {
        path: None if _may_spread(head, path, users.lines.get(path, [])) else sorted(numbers)
        for path, numbers in lines.items()
    }
    return {
        path: numbers
        for path, numbers in focus.items()
        if path not in done or any(numbers is None or body.holds(numbers) for body in done[path])
    }


def _may_spread(head: Tree, path: str, uses: list[int]) -> bool:
    """Outside an import or a test case, a use may hand a value to any function of its file."""
    if not uses:
        return False
    cases = (body for body in head.bodies(path) if is_test_case(path, body.name))
    contained = {number for body in cases for number in body.lines[:-1]}
    return bool(set(uses) - contained - import_lines(head.text(path) or ""))


def _is_lent(altered: Altered) -> bool:
    """A plain module imported it. Other files most likely have it from where that one did."""
    return altered.imported and "__init__." not in altered.old_path


def _uses(head: Modules, altered: Altered, path: str, mentions: list[int]) -> list[int]:
    """Any object may have a member, but what a module defines is reached through an import."""
    text, word = head.tree.text(path) or "", altered.handle
    if len(text) > MAX_SOURCE_BYTES:
        return []
    if path == altered.path or (altered.owner and altered.owner != word) or f"class {word}" in text:
        return mentions
    lines = head.tree.lines(path)
    imports = [{*each.dotted.split("."), each.bound} for each in head.imports(path)]
    imports += [{*WORD.findall(lines[n - 1])} for n in mentions if "import " in lines[n - 1]]
    sources = (parts for parts in imports if altered.module in parts or not _is_lent(altered))
    if any(word in parts or "*" in parts for parts in sources):
        return mentions
    return [number for number in mentions if f".{word}" in lines[number - 1]]


def _mentions(
    head: Tree, altered: Sequence[Altered]
) -> tuple[dict[str, Lines], dict[str, set[tuple[str, str]]]]:
    """For each word, the lines that have it, and the other names under which files pass it on."""
    words = sorted({word for a in altered for word in (a.handle, a.module, a.owner)})
    words = [word for word in words if word.isidentifier()]
    mentions: dict[str, Lines] = defaultdict(dict)
    passed_on = defaultdict(set)
    for start in range(0, len(words), 500):  # Git limits the size of a pattern.
        names = any_of(words[start : start + 500])
        pattern = rf"(?:^class \w+\((?:[\w.]+, )*[\w.]*?)?(?<!\w){names}(?!\w)(?: +as +\w+)?"
        for path, line, text in head.search(pattern, [f"*{suffix}" for suffix in SUFFIXES]):
            parts = WORD.findall(text)
            if text.startswith("class "):
                parts = [parts[-1], parts[1]]
            mentions[parts[0]].setdefault(path, []).append(line)
            if parts[-1] != parts[0]:
                passed_on[parts[0]].add((path, parts[-1]))
    return mentions, passed_on
