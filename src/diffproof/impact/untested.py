"""Changed public functions that no test mentions."""

import re
from collections.abc import Sequence
from functools import cache

from diffproof.core.finding import HEURISTIC, Finding
from diffproof.impact import edits, paths, text
from diffproof.impact.clues import Clue
from diffproof.impact.edits import Alteration
from diffproof.impact.languages import family, language
from diffproof.impact.outline import CALLABLE
from diffproof.impact.uses import Uses
from diffproof.workspace.tree import Tree

MAX_FINDINGS = 3
INLINE_TESTS = "#[cfg(test)]"


def findings(head: Tree, clues: Sequence[Clue], uses: Uses) -> list[Finding]:
    """Those with the most mentions come first."""

    @cache
    def may_be_tested(name: str) -> bool:
        """Tests reach one of several implementations through its caller, and never name it."""
        mentions = uses.mentions[name]
        named = any(paths.role(match.path) == "test" for match in mentions)
        return named or sum(text.defined(match.text) == name for match in mentions) > 1

    @cache
    def inline_tests(path: str) -> set[str]:
        return set(text.WORD.findall((head.text(path) or "").partition(INLINE_TESTS)[2]))

    gaps = [
        altered
        for clue in clues
        if (altered := clue.alteration)
        and clue.term == altered.name
        and _is_public(head, altered)
        and not may_be_tested(altered.name)
        and altered.name not in inline_tests(altered.path)
        and not _is_inside_tested_class(altered, uses.importers(clue.home))
    ]
    tested = {family(path) for path in head.files if paths.role(path) == "test"} if gaps else ()
    gaps = [altered for altered in gaps if family(altered.path) in tested]
    gaps.sort(key=lambda altered: -len(uses.mentions[altered.name]))
    return [_finding(altered) for altered in gaps[:MAX_FINDINGS]]


def _is_public(head: Tree, altered: Alteration) -> bool:
    """A decorated function or an override is left out: a framework calls it, not by its name."""
    facts, definition = language(altered.path), altered.definition
    if not facts or not definition or altered.kind not in CALLABLE or altered.how == edits.REMOVED:
        return False
    line = head.lines(altered.path)[altered.line - 1]
    hidden = definition.local or altered.owner.startswith("_") or altered.name == "main"
    return not hidden and not definition.decorated and bool(re.search(facts.public, line))


def _is_inside_tested_class(altered: Alteration, importers: frozenset[str]) -> bool:
    """Tests of a class reach most of its methods without naming them."""
    inner = bool(altered.owner) and altered.how not in (edits.ADDED, edits.SIGNATURE)
    return inner and any(paths.role(path) == "test" for path in importers)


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
