"""Tie a diagnostic to the change."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

from diffproof.analyzers.python.interface import Altered
from diffproof.analyzers.python.rules import RULES, SYNTAX
from diffproof.analyzers.python.scanning import WORD
from diffproof.analyzers.python.tools import Diagnostic
from diffproof.core.finding import Citation, Location
from diffproof.core.patterns import lazy
from diffproof.workspace.opening import Workspace
from diffproof.workspace.syntax import lines_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

QUOTED = lazy(r"`([^`]+)`")
COROUTINE = lazy(r"type `CoroutineType(\[[^`]*)`")
LOOK_BACK = 30  # Lines searched for the assignment of a value that no longer fits its use.


def subject_of(found: Diagnostic) -> str:
    """The name or module that a diagnostic is about, if its rule has one."""
    kind, quoted = RULES[found.rule].kind, QUOTED.findall(found.message)
    if kind in ("plain", "call", "type") or not quoted:
        return ""
    last = kind in ("member", "attribute") and not found.message.startswith("Attribute")
    return str(quoted[-1] if last else quoted[0])


def unawaited(found: Diagnostic) -> bool:
    """Whether a coroutine is treated as its result."""
    types = COROUTINE.findall(found.message)
    return any(map(_is_one_bracket, types)) and "argument-type" not in found.rule


def assigned_in(line: str) -> set[str]:
    target, equals, _ = line.partition(" = ")
    return set(WORD.findall(target)) - {"self"} if equals else set()


def _is_one_bracket(text: str) -> bool:
    """`[a | b]` is, and `[a] | b` is not."""
    return all(accumulate((letter == "[") - (letter == "]") for letter in text[:-1]))


def _can_explain(altered: Altered, found: Diagnostic, gone: bool) -> bool:
    """Whether it is more than a namesake. `gone` says that the diagnostic misses something."""
    if not gone:
        return not altered.removed or bool(altered.owner)
    lent = altered.imported and altered.path != found.path
    return altered.removed and (not lent or found.message.startswith("Module `"))


class Causes:
    def __init__(
        self, workspace: Workspace, altered: Sequence[Altered], every: Iterable[Diagnostic]
    ) -> None:
        self._workspace, self.altered = workspace, altered
        self.files = {file.path: file for file in workspace.change.files}
        self._named: dict[str, list[Altered]] = defaultdict(list)
        for each in altered:
            self._named[each.handle].append(each)
        self._spots: dict[str, list[range]] = defaultdict(list)
        for found in every:
            self._spots[found.path].append(range(found.line, found.line))
        self._root = cache(lambda path: workspace.head.sketch(path, self._spots[path]))

    def around(self, found: Diagnostic) -> "list[SgNode]":
        """The syntax nodes that hold a diagnostic's first line, outermost first."""
        nodes = [root] if (root := self._root(found.path)) else []
        while nodes:
            inside = (c for c in nodes[-1].children() if c.is_named() and found.line in lines_of(c))
            if not (child := next(inside, None)):
                break
            nodes.append(child)
        return nodes

    def written(self, found: Diagnostic) -> bool:
        """Whether the change wrote the code, or any part of the call, that a diagnostic is on."""
        file = self.files.get(found.path)
        if not file or not file.old_path:
            return bool(file)
        first, last = found.line, found.end_line
        if RULES[found.rule].kind == "call":
            calls = (lines_of(node) for node in self.around(found) if node.kind() == "call")
            call = next(calls, range(first, last + 1))
            first, last = min(first, call[0]), max(last, call[-1])
        return any(hunk.new_start <= last and hunk.new_end > first for hunk in file.hunks)

    def concern(self, found: Diagnostic) -> bool:
        """Whether the change could have brought a diagnostic about."""
        # Only the flow of a changed file can go wrong with no altered definition behind it.
        local = RULES[found.rule].kind in ("name", "unbound", "plain") and found.path in self.files
        return local or found.rule == SYNTAX or bool(self.behind(found)) or self.written(found)

    def behind(self, found: Diagnostic) -> Altered | None:
        """The altered definition that explains a diagnostic."""
        if not self._named:
            return None
        kind = RULES[found.rule].kind
        quoted = WORD.findall(" ".join(QUOTED.findall(found.message)))
        if unawaited(found):
            kind = "type"
        if kind in ("plain", "unbound"):
            return None
        if kind == "call":
            callees = QUOTED.findall(found.message)[-1:]
            words = [*reversed(WORD.findall(" ".join(callees))), *self._used(found, 0)]
        elif kind == "type":
            words = self._used(found, LOOK_BACK)
        else:
            words = WORD.findall(subject_of(found))[::-1]
        gone = kind not in ("call", "type")
        fitting = (
            [each for each in self._named.get(word, ()) if _can_explain(each, found, gone)]
            for word in words
        )
        return max(
            next(filter(None, fitting), []) or self._unnamed(found, quoted),
            key=lambda a: (
                a.owner in quoted,
                a.name in quoted,
                a.module in quoted,
                a.removed == gone,
                not a.imported,
            ),
            default=None,
        )

    def _unnamed(self, found: Diagnostic, quoted: Sequence[str]) -> list[Altered]:
        """What code uses without naming it: an `import *`, or a value's base or special method."""
        about = [each for word in quoted for each in self._named.get(word, ())]
        if found.message.startswith("Module `"):
            return [each for each in about if each.name.endswith("*")]
        if RULES[found.rule].kind != "type":
            return []
        special = (a for a in about if a.removed and a.owner == a.handle != a.name)
        return [*special, *(a for a in about if not set(quoted).isdisjoint(a.lost_bases))]

    def cite(self, altered: Altered) -> tuple[Location, Citation]:
        file = self.files[altered.path]
        if altered.removed:
            shown = self._workspace.base.excerpt(altered.old_path, altered.line, altered.line)
            line = max(1, file.line_at_head(altered.line))
        else:
            shown = self._workspace.head.excerpt(altered.path, altered.line, altered.line)
            line = altered.line
        line = min(line, len(self._workspace.head.lines(file.path)) or 1)
        return Location(file.path, line), Citation(
            kind="code",
            path=shown.path,
            line=shown.start,
            detail="".join(shown.lines).strip(),
            side="base" if altered.removed else "head",
        )

    def _used(self, found: Diagnostic, look_back: int) -> list[str]:
        """The words of a diagnostic's lines, then of the assignments just above that feed them."""
        lines = self._workspace.head.lines(found.path)
        words = WORD.findall(" ".join(lines[found.line - 1 : found.end_line]))
        own = set(words)
        for line in reversed(lines[max(0, found.line - 1 - look_back) : found.line - 1]):
            if own & assigned_in(line):
                words += WORD.findall(line.partition(" = ")[2])
        return words
