"""Changed public functions that no test names, though tests name the code beside them.

A project that tests through its command line, its HTTP interface or a visitor names few of its
functions in tests. There, a missing name says nothing.
"""

import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property

from diffproof.core.finding import HEURISTIC, Finding
from diffproof.core.path_kinds import is_example, is_test, is_tooling, subject
from diffproof.impact import edits, paths, text
from diffproof.impact.clues import Clue
from diffproof.impact.crates import Crates
from diffproof.impact.edits import INLINE_TESTS, Alteration, Edit
from diffproof.impact.languages import family, language
from diffproof.impact.outline import CALLABLE, Definition
from diffproof.impact.uses import Uses
from diffproof.workspace.tree import Match, Tree, any_of

MAX_FINDINGS = 3
MAX_CALLS = 20  # Of each function, those that are followed to their callers.
HABIT = 0.8  # With this share of its neighbours tested, what is not tested stands out.
PRIVATE_PATH = re.compile(
    r"(^|/)(internals?|private|impl|cmd|xtask|www|website|site|unstable[\w-]*)[/.]"
    r"|(^|/)_(?!_init__)"
)
HIDDEN = re.compile(r"doc\(hidden\)|@(internal|private|hidden)\b")
EXPORTS = re.compile(r"^__all__\b[^=]*= *[\[(]([^\])]*)", re.MULTILINE)
CALLED = re.compile(r"\b(\w+)\(")
TEST_FILES = (":(icase)*test*", "*spec*", "*e2e/*")

Place = tuple[str, str, bool]  # A folder, a language, and whether its modules are folders.


def findings(
    head: Tree, clues: Sequence[Clue], changed: Mapping[str, Edit], uses: Uses
) -> list[Finding]:
    """One a file, the most mentioned first."""
    altered = {c.alteration: c for c in clues if c.alteration and c.term == c.alteration.name}
    gone = {each.name for each in altered if each.how == edits.REMOVED}  # Or only moved.
    tests = _Tests(head, uses)
    public = {
        each: edit
        for each in altered
        for edit in [changed[each.path]]
        if each.definition and each.name not in gone and _is_public(head, each.definition, edit)
        if not _only_declared_anew(each, edit) and not tests.name(each, edit.home)
    }
    uses.search([altered[each] for each in public])
    habits = {
        each: habit
        for each, edit in public.items()
        if not tests.may_cover(each, edit.home) and (habit := tests.habit(each, edit))
    }
    by_file: dict[str, Finding] = {}
    for gap in sorted(tests.unreached(list(habits)), key=lambda gap: -len(uses.mentions[gap.name])):
        by_file.setdefault(gap.path, _finding(gap, habits[gap]))
    return list(by_file.values())[:MAX_FINDINGS]


class _Tests:
    def __init__(self, head: Tree, uses: Uses) -> None:
        self._head = head
        self._uses = uses
        self._called = cache(lambda path: set(CALLED.findall(head.text(path) or "")))
        self._functions = cache(self._tested_functions)
        self._modules = cache(self._tested_modules)

    def name(self, altered: Alteration, home: str) -> bool:
        """Whether its module's own tests call it, as they mostly do. This needs no search."""
        return any(altered.name in self._called(path) for path in self._own_tests(home))

    def may_cover(self, altered: Alteration, home: str) -> bool:
        name, mentions = altered.name, self._uses.mentions[altered.name]
        if any(is_test(match.path) or _is_doctest(match) for match in mentions):
            return True
        # Tests reach one of several implementations through its caller, and never name it.
        if sum(text.defined(match.text) == name for match in mentions) > 1:
            return True
        if re.search(rf"\b{name}\b", self._inline(altered.path)):
            return True
        callers = {match.path for match in self._calls(altered)}
        # Tests of a class reach most of its methods without naming them.
        inner = bool(altered.owner) and altered.how not in (edits.ADDED, edits.SIGNATURE)
        imported = any(map(is_test, self._uses.importers(home)))
        return (imported and inner) or any(map(self._has_own_tests, callers))

    def habit(self, altered: Alteration, edit: Edit) -> str:
        """What shows that code in this place is given tests, or "" if nothing does."""
        if edit.file.status == "added":
            own, kind = edit.path, "Modules beside it that have tests"
            tested, every = self._modules(_place(own))
        else:
            own, kind = altered.name, "Functions beside it that tests call"
            tested, every = self._functions(edit, altered.owner)
        share, total = (len(names) - (own in names) for names in (tested, every))
        return f"{kind}: {share} of {total}." if share >= max(HABIT * total, 1) else ""

    def unreached(self, gaps: list[Alteration]) -> list[Alteration]:
        """Without those that have a caller which a test names."""
        callers = {
            altered: {text.enclosing(self._head.lines(m.path), m.line)[0] for m in calls} - {""}
            for altered in gaps
            if (calls := self._calls(altered))
        }
        names = sorted({name for each in callers.values() for name in each})
        found = self._head.search(rf"\b{any_of(names)}\b", TEST_FILES) if names else []
        tested = {match.text for match in found if is_test(match.path)}
        return [altered for altered in gaps if tested.isdisjoint(callers.get(altered, ()))]

    def _tested_functions(self, edit: Edit, owner: str) -> tuple[set[str], set[str]]:
        """The older public functions of a file or class that its tests call, and all of them."""
        kin = (d for d in edit.new.definitions if d.owner == owner and d.name in edit.old.names)
        names = {d.name for d in kin if _is_offered(d, edit)}
        tests = {*self._own_tests(edit.home), *filter(is_test, self._uses.importers(edit.home))}
        called = set(CALLED.findall(self._inline(edit.path))).union(*map(self._called, tests))
        return names & called, names

    def _tested_modules(self, place: Place) -> tuple[set[str], set[str]]:
        """The modules of a place that have tests of their own, and all of them."""
        modules = {path for path in self._by_place[place] if not is_test(path)}
        return set(filter(self._has_own_tests, modules)), modules

    def _calls(self, altered: Alteration) -> list[Match]:
        return [
            match
            for match in self._uses.mentions[altered.name][:MAX_CALLS]
            if paths.role(match.path) == "source" and family(match.path) == family(altered.path)
            if (match.path, match.line) != (altered.path, altered.line)
            if text.indent(match.text) and altered.name in text.unquoted(match.text)
            if match.text.strip(" \t,") != altered.name and not text.COMMENT.match(match.text)
        ]

    def _inline(self, path: str) -> str:
        return (self._head.text(path) or "").partition(INLINE_TESTS)[2]

    def _has_own_tests(self, path: str) -> bool:
        return bool(self._own_tests(path) or self._inline(path))

    def _own_tests(self, path: str) -> list[str]:
        return self._by_subject.get(_subject(path), [])

    @cached_property
    def _by_subject(self) -> dict[tuple[str, str], list[str]]:
        found: dict[tuple[str, str], list[str]] = {}
        for path in filter(is_test, self._head.files):
            found.setdefault(_subject(path), []).append(path)
        return found

    @cached_property
    def _by_place(self) -> dict[Place, list[str]]:
        found: dict[Place, list[str]] = {}
        for path in self._head.files:
            found.setdefault(_place(path), []).append(path)
        return found


def _subject(path: str) -> tuple[str, str]:
    """The language and name of a module, or of the one that a test file is named after."""
    name = subject(path)
    of_folder = _is_index(path) or name in ("test", "tests")
    return family(path), posixpath.basename(posixpath.dirname(path)) if of_folder else name


def _place(path: str) -> Place:
    """An index file stands for its folder, so its neighbours are the folders beside that."""
    folder, index = posixpath.dirname(path), _is_index(path)
    return posixpath.dirname(folder) if index else folder, family(path), index


def _is_index(path: str) -> bool:
    facts = language(path)
    return bool(facts and posixpath.basename(path).partition(".")[0] in facts.indexes)


def _is_doctest(match: Match) -> bool:
    return bool(re.match(r"\s*(>>> |//[/!] .*\(.*[;{]$)", match.text))


def _only_declared_anew(altered: Alteration, edit: Edit) -> bool:
    """A new annotation, for one, gives a test nothing to check."""
    body = altered.definition and altered.definition.node.field("body")
    if not body or altered.how not in (edits.SIGNATURE, edits.RETURNS):
        return False
    code = body.text()
    return any(
        (old := each.node.field("body")) and old.text() == code
        for each in edit.old.around(altered.base_line)
    )


def _is_public(head: Tree, definition: Definition, edit: Edit) -> bool:
    path, kind = edit.path, family(edit.path)
    aside = (is_tooling, is_example, PRIVATE_PATH.search)
    if not _is_offered(definition, edit) or any(is_kind(path) for is_kind in aside):
        return False
    if kind == "rust" and Crates(head).hides(path, definition.owner or definition.name):
        return False
    return _is_exported(definition, kind, head.text(path) or "")


def _is_offered(definition: Definition, edit: Edit) -> bool:
    """A decorated function or an override is left out: a framework calls it, not by its name."""
    facts, name, owner = edit.new.language, definition.name, definition.owner
    if not facts or definition.kind not in CALLABLE or definition.local or definition.decorated:
        return False
    if name in ("main", owner) or "_" in (name[0], owner[:1]):
        return False
    lines, line = edit.new.lines, definition.line
    above = "\n".join(lines[max(line - 12, 0) : line - 1]).rpartition("\n\n")[2]
    return bool(re.search(facts.public, lines[line - 1])) and not HIDDEN.search(above)


def _is_exported(definition: Definition, kind: str, source: str) -> bool:
    """Whether what holds a function, its type or its module, lets others reach it."""
    owner = definition.owner
    if kind == "go":
        return not owner[:1].islower() and not re.search(r"(?m)^package main\b", source)
    if kind == "python":
        listed = EXPORTS.search(source)
        return not listed or (owner or definition.name) in text.WORD.findall(listed[1])
    declared = re.search(rf"(?m)^[\w ()]*\b(class|struct|enum) {re.escape(owner)}\b", source)
    return not owner or not declared or bool(re.search(r"\b(pub|public|export) ", declared[0]))


def _finding(altered: Alteration, habit: str) -> Finding:
    state = "is new" if altered.how == edits.ADDED else f"changed ({altered.how})"
    return Finding(
        path=altered.path,
        line=altered.line,
        end_line=altered.line,
        severity="info",
        category="testing",
        rule="impact/test-gap",
        title=f"No test mentions {altered.label}",
        message=f"`{altered.label}` is public and {state}, and no test names it. {habit}",
        sources=("impact",),
        confidence=HEURISTIC,
    )
