"""The code that may depend on what a change alters."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache, partial
from typing import NamedTuple

from diffproof.analyzers.python.interface import Altered
from diffproof.analyzers.python.modules import SUFFIXES, WORD, Modules
from diffproof.core.limits import MAX_SOURCE_BYTES
from diffproof.core.path_kinds import is_among_tests
from diffproof.workspace.tree import Tree, any_of

# More files than this mention a name by chance, so they must also mention where it lives.
COMMON = 60
MAX_HOPS = 3
CALLED_AS_OWNER = ("__init__", "__new__", "__call__")

Lines = dict[str, list[int]]  # By path.


class Users(NamedTuple):
    lines: Lines  # That may mean something altered.
    lending: Lines  # Those of them that may hand it to other code.
    altered: list[Altered]  # With aliases and subclasses.


def users_of(head: Modules, altered: Sequence[Altered], changed: Collection[str]) -> Users:
    lines: Lines = defaultdict(list)
    lending: Lines = defaultdict(list)
    in_sight = cache(partial(_tests_in_sight, head))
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
            # No product imports its tests, so what they define is known to few files.
            if each.owner and is_among_tests(each.path):
                paths = {path for path in paths if each.path in in_sight(path)}
            found = {p: _uses(head, each, p, mentions[each.handle][p]) for p in paths}
            for path in filter(found.get, found):
                text = head.tree.lines(path)
                lines[path] += found[path]
                lending[path] += (n for n in found[path] if _may_lend(each, text[n - 1]))
            following += [
                each._replace(owner=name) if each.owner else each._replace(name=name)
                for path, name in passed_on[each.handle]
                if found.get(path) and (not each.owner or each.handle == each.owner)
            ]
        fresh = sorted(set(following) - set(known))
        known += fresh
    return Users(dict(lines), dict(lending), known)


def _may_lend(altered: Altered, line: str) -> bool:
    """Whether a line may give it another name, by which ty would still know what is called."""
    if altered.name != altered.handle:
        return altered.name in CALLED_AS_OWNER or altered.name.endswith("*")
    if altered.form == "function":
        return line.count(altered.name) > line.count(f"{altered.name}(")
    return altered.form == "class"


def _tests_in_sight(head: Modules, path: str) -> set[str]:
    """The test code that a file imports, itself or through other test code."""
    found, pending = {path}, [path]
    while pending:
        importer = pending.pop()
        files = {file for each in head.imports(importer) for file in head.files_of(importer, each)}
        pending += filter(is_among_tests, files - found)
        found |= files
    return found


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
