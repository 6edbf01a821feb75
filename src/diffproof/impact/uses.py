"""The untouched lines that a clue leads to, each with its share of the clue's weight."""

import posixpath
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from typing import Literal, NamedTuple

from msgspec import Struct

from diffproof.core.patterns import lazy
from diffproof.impact import edits, paths, text
from diffproof.impact.clues import Clue, Form
from diffproof.impact.edits import Edit
from diffproof.impact.languages import family, language
from diffproof.impact.mentions import Mentions
from diffproof.workspace.tree import Match

MAX_KEPT = 40  # Of one clue's uses, in each role.
MAX_RATED = 300  # Of a commoner name, only the uses near its home and a sample are looked at.
SAMPLE = 10
SHARES = {"source": 1.0, "test": 0.1, "docs": 0.03}
BUILDS = ("(", ")", "<", "::new", " {")  # After a class's name, where it is built or extended.
REACHES = (".", "::", "->", '"', "'")  # Before a member's name, where it is taken from something.
SENTENCE = lazy(r"[a-z] _ [a-z]+ [a-z]|[a-z] [a-z]+ _[ .,]")  # The term is written as "_".
HEADING = lazy(r"\b(def|class|fn|func|function|const)\b|\{\s*$")

# Whether a line only shares a common name with what a clue stands for.
Namesake = Literal["no", "maybe", "yes"]


class Use(NamedTuple):
    score: float
    path: str
    line: int
    defines: bool
    namesake: Namesake


class Found(NamedTuple):
    best: list[Use]  # Best first.
    total: int


class _Sought(Struct, frozen=True):
    """As much of a clue as decides the order of its uses."""

    term: str
    form: Form
    home: str
    altered: bool
    gone: bool
    constructor: bool


class _Spread(Struct, frozen=True):
    """Where a term is left untouched."""

    by_path: dict[str, list[Match]]  # Source files first.
    by_folder: dict[str, list[str]]
    total: int
    updated: bool  # The change rewrote some other use of it.


class Uses:
    """What holds for a term is worked out once, however many clues share it."""

    def __init__(
        self,
        mentions: Mentions,
        changed: Mapping[str, Edit],
        allows: Callable[[str], bool],
    ) -> None:
        self.mentions = mentions
        self._changed = changed
        self.allows = allows
        self._rated = cache(self._rate)
        self._spread = cache(self._gather)
        self._imports = cache(self._index_imports)
        self.importers = cache(self._importers)

    def search(self, clues: Sequence[Clue]) -> None:
        homes = {paths.module_name(clue.home) for clue in clues if language(clue.home)}
        self.mentions.search([clue.term for clue in clues], homes)

    def of(self, clue: Clue) -> Found:
        """A clue's weight is divided among its uses, so those of a rare name rank higher."""
        how = clue.alteration.how if clue.alteration else ""
        gone = how in (edits.REMOVED, edits.RENAMED)
        constructor = bool(clue.alteration and clue.alteration.owner == clue.term)
        best, total = self._rated(
            _Sought(clue.term, clue.form, clue.home, bool(how), gone, constructor)
        )
        # The author had to update other uses, so one that was left may have been forgotten.
        forgotten = how not in ("", edits.ADDED) and self._spread(clue.term).updated
        weight = clue.weight * (1.4 if forgotten else 1)
        return Found([Use(use.score * weight, *use[1:]) for use in best], total)

    def users(self, clue: Clue) -> set[str]:
        """The files that use what a clue names, leaving out those that only share a plain word."""
        spread = self._spread(clue.term)
        rare = text.is_distinctive(clue.term) and spread.total <= MAX_RATED
        files = spread.by_path if rare else self._near(spread, clue.home)
        return {path for path in files if paths.role(path) != "docs" and self.allows(path)}

    def is_written(self, match: Match) -> bool:
        """Whether the change wrote the line."""
        return match.path in self._changed and match.line in self._changed[match.path].written

    def sees(self, path: str, home: str) -> bool:
        """Whether code in a file can name what another defines."""
        beside = _shares_folder(home) and posixpath.dirname(path) == posixpath.dirname(home)
        return path == home or beside or path in self.importers(home)

    def _index_imports(self, module_name: str) -> dict[paths.Route, set[str]]:
        index: dict[paths.Route, set[str]] = {}
        for match in self.mentions.imports(module_name):
            for route in paths.routes_from(match.path, match.text):
                index.setdefault(route, set()).add(match.path)
        return index

    def _importers(self, home: str) -> frozenset[str]:
        index = self._imports(paths.module_name(home)) if language(home) else {}
        return frozenset(path for route in paths.routes_to(home) for path in index.get(route, ()))

    def _gather(self, term: str) -> _Spread:
        by_path: dict[str, list[Match]] = {}
        updated = False
        for match in sorted(self.mentions[term], key=lambda m: paths.role(m.path) != "source"):
            role, edit = paths.role(match.path), self._changed.get(match.path)
            if role == "source" and edit and (term, match.line) in edit.headings:
                continue
            if self.is_written(match):
                updated |= role == "source"
            elif role in SHARES:
                by_path.setdefault(match.path, []).append(match)
        by_folder: dict[str, list[str]] = {}
        for path in by_path:
            by_folder.setdefault(posixpath.dirname(path), []).append(path)
        return _Spread(by_path, by_folder, sum(map(len, by_path.values())), updated)

    def _near(self, spread: _Spread, home: str) -> list[str]:
        """Those of the files that can see `home`."""
        beside = spread.by_folder.get(posixpath.dirname(home), []) if _shares_folder(home) else []
        near = spread.by_path.keys() & {home, *beside[:MAX_RATED], *self.importers(home)}
        return sorted(near, key=lambda path: (paths.role(path) != "source", path == home, path))

    def _candidates(self, sought: _Sought) -> list[Match]:
        spread = self._spread(sought.term)
        matches = chain.from_iterable(spread.by_path.values())
        if spread.total > MAX_RATED:
            near = (m for path in self._near(spread, sought.home) for m in spread.by_path[path])
            if sought.form == "callee":
                near = (match for match in near if HEADING.search(match.text))
            return list(dict.fromkeys([*islice(near, MAX_RATED), *islice(matches, SAMPLE)]))
        return list(matches)

    def _rate(self, sought: _Sought) -> Found:
        left, total = self._candidates(sought), self._spread(sought.term).total
        defining = {match for match in left if _defines(match.text, sought.term)}
        if sought.form == "callee":
            left = [match for match in left if match in defining]
        # A file with a function of its own by that name is most likely using its own.
        rivals = {match.path for match in defining if sought.form == "symbol"} - {sought.home}
        fits = {path: self._file_fit(sought, path) for path in {match.path for match in left}}
        strangers = {path for path in fits if self._is_stranger(sought, path)}
        rated: dict[str, list[Use]] = {}
        for match in left:
            path, defines = match.path, match in defining
            score = fits[path] * _line_fit(sought, match, defines) * (0.2 if path in rivals else 1)
            use = Use(score, path, match.line, defines, _namesake(sought, match, path in strangers))
            rated.setdefault(paths.role(path), []).append(use)
        unrated = 0 if sought.form == "callee" else (total - len(left)) * 0.05
        best = []
        for role, uses in rated.items():
            kept = self._allowed(uses)
            total -= len(uses) - len(kept)
            crowd = sum(use.score for use in kept) + unrated + 0.5
            share = SHARES[role] / crowd ** (0.8 if sought.altered else 1)
            best += [Use(use.score * share, *use[1:]) for use in kept[:MAX_KEPT]]
        return Found(sorted(best, key=_rank), total)

    def _is_stranger(self, sought: _Sought, path: str) -> bool:
        """Whether the name is common, and a file imports neither it nor its module."""
        if not sought.altered or text.is_distinctive(sought.term) or self.sees(path, sought.home):
            return False
        mentions = self._spread(sought.term).by_path[path] if sought.form == "symbol" else ()
        return not any(text.IMPORT.match(match.text) for match in mentions)

    def _allowed(self, uses: list[Use]) -> list[Use]:
        """Best first. Ruling a file out means reading it, so the tail is left unchecked."""
        kept: list[Use] = []
        for use in sorted(uses, key=_rank):
            if len(kept) >= MAX_KEPT or self.allows(use.path):
                kept.append(use)
        return kept

    def _file_fit(self, sought: _Sought, path: str) -> float:
        home = sought.home
        if path == home:
            return 1.0 if sought.form == "callee" else 0.5  # The author was looking at this file.
        if self.sees(path, home):
            return 1.0
        fit = 0.7 if sought.form == "string" else 0.5 if text.is_distinctive(sought.term) else 0.2
        if posixpath.dirname(path) == posixpath.dirname(home):
            fit = (fit + 1) / 2
        foreign = language(home) and family(path) != family(home)
        return fit * 0.5 if foreign else fit


def _rank(use: Use) -> tuple[float, str, int]:
    return -use.score, use.path, use.line


def _shares_folder(path: str) -> bool:
    return bool((facts := language(path)) and facts.shares_folder)


def _defines(line: str, term: str) -> bool:
    return bool(line.startswith(term) or HEADING.search(line)) and text.defined(line) == term


def _namesake(sought: _Sought, match: Match, stranger: bool) -> Namesake:
    term, line = sought.term, match.text
    if sought.form not in ("symbol", "member") or not sought.altered or text.is_distinctive(term):
        return "no"
    if sought.form == "symbol" or any(f"{mark}{term}" in line for mark in REACHES):
        return "maybe" if stranger else "no"
    # A member with no receiver is most often a variable, but may be a keyword or a field's key.
    facts = language(match.path)
    if not stranger:
        return "no" if facts and facts.bare_members else "maybe"
    return "yes" if facts else "maybe"


def _line_fit(sought: _Sought, match: Match, defines: bool) -> float:
    """How likely a line that has the term is to depend on what the term stands for."""
    term, line, facts = sought.term, match.text, language(match.path)
    if text.COMMENT.match(line):
        return 0.05
    if text.IMPORT.match(line):
        return 1.0 if sought.gone else 0.1
    before, _, after = line.partition(term)
    quoted = before.endswith(("'", '"', "`", '"--')) and after.startswith(("'", '"', "`"))
    if defines or quoted or sought.form == "line":
        return 1.0
    rare = text.is_distinctive(term)
    in_code = facts and term in text.unquoted(line)
    if not in_code and SENTENCE.search(f"{before[-12:]}_{after[:24]}"):
        return 0.1
    if sought.form == "string" or not in_code:
        return 1.0 if rare else 0.15
    if sought.constructor and not after.startswith(BUILDS):
        return 0.4
    reached = before.endswith((".", "::", "->")) or after.startswith((":", "="))
    if sought.form == "member" and not reached and f".{term}" not in after:
        return 0.7 if rare or (facts and facts.bare_members) else 0.2
    return 1.0
