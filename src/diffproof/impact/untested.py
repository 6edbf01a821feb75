"""Changed functions of the project's public API that no test mentions or evidently reaches."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from diffproof.core import path_kinds
from diffproof.core.finding import HEURISTIC, Finding
from diffproof.impact import edits, paths, text
from diffproof.impact.clues import Clue
from diffproof.impact.crates import Crates
from diffproof.impact.edits import Alteration, Edit
from diffproof.impact.languages import family, language
from diffproof.impact.outline import CALLABLE
from diffproof.impact.uses import Uses
from diffproof.workspace.tree import Match, Tree, any_of

MAX_FINDINGS = 3
MAX_CALLS = 20  # Of each function, those that are followed to their callers.
INLINE_TESTS = "#[cfg(test)]"
PRIVATE_PATH = re.compile(
    r"(^|/)(internals?|private|impl|cmd|xtask|www|website|site|unstable[\w-]*)[/.]"
    r"|(^|/)_(?!_init__)"
)
HIDDEN = re.compile(r"doc\(hidden\)|@(internal|private|hidden)\b")
EXPORTS = re.compile(r"^__all__\b[^=]*= *[\[(]([^\])]*)", re.MULTILINE)
TEST_AFFIX = re.compile(r"^test_|(_test|Tests?)$")
TEST_FILES = (":(icase)*test*", "*spec*", "*e2e/*")


def findings(
    head: Tree, clues: Sequence[Clue], changed: Mapping[str, Edit], uses: Uses
) -> list[Finding]:
    """Those with the most mentions come first. An author who touched a test has thought of them."""
    if any(map(_touches_tests, changed.values())):
        return []
    tests = _Tests(head, uses)
    gaps = [
        altered
        for clue in clues
        if (altered := clue.alteration)
        and clue.term == altered.name
        and _is_public(head, altered, changed[altered.path])
        and not tests.may_cover(altered, clue.home)
    ]
    gaps.sort(key=lambda altered: -len(uses.mentions[altered.name]))
    return [_finding(altered) for altered in tests.unreached(gaps)[:MAX_FINDINGS]]


class _Tests:
    def __init__(self, head: Tree, uses: Uses) -> None:
        self._head = head
        self._uses = uses

    def may_cover(self, altered: Alteration, home: str) -> bool:
        """Also true where the project has no tests in the language, and so wants none."""
        name, mentions = altered.name, self._uses.mentions[altered.name]
        if any(paths.role(match.path) == "test" or _is_doctest(match) for match in mentions):
            return True
        # Tests reach one of several implementations through its caller, and never name it.
        if sum(text.defined(match.text) == name for match in mentions) > 1:
            return True
        inline = (self._head.text(altered.path) or "").partition(INLINE_TESTS)[2]
        if re.search(rf"\b{name}\b", inline) or family(home) not in self._subjects:
            return True
        callers = {match.path for match in self._calls(altered)}
        # Tests of a class reach most of its methods without naming them.
        inner = bool(altered.owner) and altered.how not in (edits.ADDED, edits.SIGNATURE)
        imported = any(paths.role(path) == "test" for path in self._uses.importers(home))
        return (imported and inner) or any(map(self._has_own_tests, callers))

    def unreached(self, gaps: list[Alteration]) -> list[Alteration]:
        """Without those that have a caller which a test names."""
        callers = {
            altered: {text.enclosing(self._head.lines(m.path), m.line)[0] for m in calls} - {""}
            for altered in gaps
            if (calls := self._calls(altered))
        }
        names = sorted({name for each in callers.values() for name in each})
        found = self._head.search(rf"\b{any_of(names)}\b", TEST_FILES) if names else []
        tested = {match.text for match in found if paths.role(match.path) == "test"}
        return [altered for altered in gaps if tested.isdisjoint(callers.get(altered, ()))]

    def _calls(self, altered: Alteration) -> list[Match]:
        return [
            match
            for match in self._uses.mentions[altered.name][:MAX_CALLS]
            if paths.role(match.path) == "source" and family(match.path) == family(altered.path)
            if (match.path, match.line) != (altered.path, altered.line)
            if text.indent(match.text) and altered.name in text.unquoted(match.text)
            if match.text.strip(" \t,") != altered.name and not text.COMMENT.match(match.text)
        ]

    def _has_own_tests(self, path: str) -> bool:
        named = _subject(path) in self._subjects[family(path)]
        return named or INLINE_TESTS in (self._head.text(path) or "")

    @cached_property
    def _subjects(self) -> dict[str, set[str]]:
        """For each language, the modules that its test files are named after."""
        found: dict[str, set[str]] = {}
        for path in self._head.files:
            if paths.role(path) == "test":
                found.setdefault(family(path), set()).add(_subject(path))
        return found


def _subject(path: str) -> str:
    stem = posixpath.basename(path).partition(".")[0]
    facts = language(path)
    return paths.module_name(path) if facts and stem in facts.indexes else TEST_AFFIX.sub("", stem)


def _is_doctest(match: Match) -> bool:
    return bool(re.match(r"\s*(>>> |//[/!] .*\(.*[;{]$)", match.text))


def _touches_tests(edit: Edit) -> bool:
    if family(edit.path) == "rust" and INLINE_TESTS in edit.new.lines:
        return max(edit.written, default=0) > edit.new.lines.index(INLINE_TESTS)
    return paths.role(edit.path) == "test"


def _is_public(head: Tree, altered: Alteration, edit: Edit) -> bool:
    """A decorated function or an override is left out: a framework calls it, not by its name."""
    facts, definition, path = edit.new.language, altered.definition, altered.path
    if not facts or not definition or altered.kind not in CALLABLE or altered.how == edits.REMOVED:
        return False
    if definition.local or definition.decorated or altered.name == "main":
        return False
    aside = (path_kinds.is_tooling, path_kinds.is_example, path_kinds.is_test, PRIVATE_PATH.search)
    if "_" in (altered.name[0], altered.owner[:1]) or any(is_kind(path) for is_kind in aside):
        return False
    if facts.family == "rust" and Crates(head).hides(path, altered.owner or altered.name):
        return False
    lines = edit.new.lines
    above = "\n".join(lines[max(altered.line - 12, 0) : altered.line - 1]).rpartition("\n\n")[2]
    marked = re.search(facts.public, lines[altered.line - 1]) and not HIDDEN.search(above)
    return bool(marked) and _is_exported(altered, facts.family, "\n".join(lines))


def _is_exported(altered: Alteration, kind: str, source: str) -> bool:
    """Whether what holds a function, its type or its module, lets others reach it."""
    owner = re.escape(altered.owner)
    if kind == "go":
        return not altered.owner[:1].islower() and not re.search(r"(?m)^package main\b", source)
    if kind == "python":
        listed = EXPORTS.search(source)
        return not listed or (altered.owner or altered.name) in text.WORD.findall(listed[1])
    declared = re.search(rf"(?m)^[\w ()]*\b(class|struct|enum) {owner}\b", source)
    return not owner or not declared or bool(re.search(r"\b(pub|public|export) ", declared[0]))


def _finding(altered: Alteration) -> Finding:
    state = "is new" if altered.how == edits.ADDED else f"changed ({altered.how})"
    return Finding(
        path=altered.path,
        line=altered.line,
        end_line=altered.line,
        severity="info",
        category="testing",
        rule="impact/test-gap",
        title=f"No test mentions {altered.label}",
        message=f"`{altered.label}` is public and {state}, and no test names it.",
        sources=("impact",),
        confidence=HEURISTIC,
    )
