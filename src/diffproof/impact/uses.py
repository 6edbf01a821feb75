"""The untouched lines that a clue leads to, each with its share of the clue's weight."""

import posixpath
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from diffproof.impact import edits, paths, text
from diffproof.impact.clues import Clue
from diffproof.impact.edits import Edit
from diffproof.impact.languages import family, language
from diffproof.impact.mentions import Mentions
from diffproof.workspace.tree import Match

MAX_KEPT = 40  # Of one clue's uses, in each role.
MAX_RATED = 300  # Past this, only the files that can see the clue's home are looked at.
SENTENCE = re.compile(r"[a-z] _ [a-z]+ [a-z]|[a-z] [a-z]+ _[ .,]")  # Around a term, written as "_".
BUILDS = ("(", ")", "<", "::new", " {")
SHARES = {"source": 1.0, "test": 0.1, "docs": 0.03}


class Use(NamedTuple):
    score: float
    path: str
    line: int
    text: str
    defines: bool


class Found(NamedTuple):
    best: list[Use]  # Best first.
    total: int


class Uses:
    def __init__(
        self,
        mentions: Mentions,
        changed: Mapping[str, Edit],
        excluded: Callable[[str], str | None],
    ) -> None:
        self._mentions = mentions
        self._changed = changed
        self._excluded = excluded
        self.of = cache(self._rate)
        self.importers = cache(self._importers)

    def search(self, clues: list[Clue]) -> None:
        homes = {paths.module_name(clue.home) for clue in clues if language(clue.home)}
        self._mentions.search([*(clue.term for clue in clues), *homes])

    def mentions(self, term: str) -> list[Match]:
        return self._mentions[term]

    def allows(self, path: str) -> bool:
        return not self._excluded(path)

    def users(self, clue: Clue) -> set[str]:
        """The files that use what a clue names, leaving out those that only share a plain word."""
        files = {match.path for match in self._mentions[clue.term]}
        plain = not text.is_distinctive(clue.term)
        return {
            path
            for path in files
            if paths.role(path) in ("source", "test")
            and (not plain or self.sees(path, clue.home))
            and self.allows(path)
        }

    def is_written(self, match: Match) -> bool:
        """Whether the change wrote the line."""
        return match.path in self._changed and match.line in self._changed[match.path].written

    def sees(self, path: str, home: str) -> bool:
        """Whether code in a file can name what another defines."""
        facts = language(home)
        beside = (
            facts and facts.shares_folder and posixpath.dirname(path) == posixpath.dirname(home)
        )
        return path == home or bool(beside) or path in self.importers(home)

    def _importers(self, home: str) -> frozenset[str]:
        matches = self._mentions[paths.module_name(home)] if language(home) else []
        return frozenset(m.path for m in matches if paths.imports(m.path, m.text, home))

    def _rate(self, clue: Clue) -> Found:
        """A clue's weight is divided among its uses, so those of a rare name rank higher."""
        mentions = [m for m in self._mentions[clue.term] if paths.role(m.path) in SHARES]
        left = [m for m in mentions if not self.is_written(m) and not _is_own(clue, m)]
        count = len(left)
        if clue.form == "callee":
            heading = re.compile(
                rf"\b(def|class|fn|func|function|const)\b.*\b{clue.term}\b|\{{\s*$"
            )
            left = [m for m in left if heading.search(m.text) and text.defined(m.text) == clue.term]
        elif count > MAX_RATED:
            left = self._nearest(clue, left)
        defining = {m for m in left if text.defined(m.text) == clue.term}
        rivals = {m.path for m in defining if clue.form == "symbol"} - {clue.home}
        rated: dict[str, list[Use]] = {}
        for m in left:
            fit = self._file_fit(clue, m.path) * _line_fit(clue, m, m in defining)
            use = Use(fit * (0.2 if m.path in rivals else 1), m.path, m.line, m.text, m in defining)
            rated.setdefault(paths.role(m.path), []).append(use)
        weight = clue.weight * (1.4 if self._siblings_updated(clue, mentions) else 1)
        best = []
        for role, uses in rated.items():
            kept = self._allowed(uses)
            count -= len(uses) - len(kept)
            total = sum(use.score for use in kept) + 0.5
            share = weight * SHARES[role] / total ** (0.8 if clue.alteration else 1)
            best += [use._replace(score=use.score * share) for use in kept[:MAX_KEPT]]
        return Found(sorted(best, key=_rank), count)

    def _nearest(self, clue: Clue, matches: list[Match]) -> list[Match]:
        near = {path for path in {m.path for m in matches} if self.sees(path, clue.home)}
        ordered = sorted(
            matches, key=lambda m: (paths.role(m.path) != "source", m.path not in near)
        )
        return ordered[:MAX_RATED]

    def _allowed(self, uses: list[Use]) -> list[Use]:
        """Best first. Ruling a file out means reading it, so the tail is left unchecked."""
        kept: list[Use] = []
        for use in sorted(uses, key=_rank):
            if len(kept) >= MAX_KEPT or not self._excluded(use.path):
                kept.append(use)
        return kept

    def _siblings_updated(self, clue: Clue, mentions: list[Match]) -> bool:
        """The author had to update other uses, so one that was left may have been forgotten."""
        return bool(clue.alteration and clue.alteration.how != edits.ADDED) and any(
            self.is_written(m) and paths.role(m.path) == "source" and not _is_own(clue, m)
            for m in mentions
        )

    def _file_fit(self, clue: Clue, path: str) -> float:
        if path == clue.home:
            # The author was looking at this file.
            return 1.0 if clue.form == "callee" else 0.5
        if self.sees(path, clue.home):
            return 1.0
        fit = 0.7 if clue.form == "string" else 0.5 if text.is_distinctive(clue.term) else 0.2
        if posixpath.dirname(path) == posixpath.dirname(clue.home):
            fit = (fit + 1) / 2
        foreign = language(clue.home) and family(path) != family(clue.home)
        return fit * 0.5 if foreign else fit


def _rank(use: Use) -> tuple[float, str, int]:
    return -use.score, use.path, use.line


def _is_own(clue: Clue, match: Match) -> bool:
    altered = clue.alteration
    own = altered and altered.definition and altered.how != edits.REMOVED
    return bool(altered and own and (match.path, match.line) == (altered.path, altered.line))


def _line_fit(clue: Clue, match: Match, defines: bool) -> float:
    line, facts = match.text, language(match.path)
    if text.COMMENT.match(line):
        return 0.05
    if text.IMPORT.match(line):
        gone = clue.alteration and clue.alteration.how in (edits.REMOVED, edits.RENAMED)
        return 1.0 if gone else 0.1
    before, _, after = line.partition(clue.term)
    if (
        defines
        or clue.form == "line"
        or (before.endswith(("'", '"', "`", '"--')) and after.startswith(("'", '"', "`")))
    ):
        return 1.0
    rare = text.is_distinctive(clue.term)
    in_code = facts and clue.term in text.unquoted(line)
    if not in_code and SENTENCE.search(f"{before[-12:]}_{after[:24]}"):
        return 0.1
    if clue.form == "string" or not in_code:
        return 1.0 if rare else 0.15
    if clue.alteration and clue.alteration.owner == clue.term and not after.startswith(BUILDS):
        return 0.4  # Names the class, but neither builds nor extends it.
    reached = before.endswith((".", "::", "->")) or after.startswith((":", "="))
    if clue.form == "member" and not reached and f".{clue.term}" not in after:
        return 0.7 if rare or (facts and facts.bare_members) else 0.2
    return 1.0
