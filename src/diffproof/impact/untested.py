"""Changed public functions that no test mentions."""

import re
from collections.abc import Sequence

from diffproof.core.finding import HEURISTIC, Finding
from diffproof.impact import edits, paths, text
from diffproof.impact.clues import Clue
from diffproof.impact.edits import Alteration
from diffproof.impact.languages import family, language
from diffproof.impact.outline import CALLABLE
from diffproof.impact.uses import Uses
from diffproof.workspace.tree import Match, Tree

MAX_FINDINGS = 3
INLINE_TESTS = "#[cfg(test)]"


def findings(head: Tree, clues: Sequence[Clue], uses: Uses) -> list[Finding]:
    """Those with the most users come first."""
    gaps = [
        (clue, altered)
        for clue in clues
        if (altered := clue.alteration)
        and clue.term == altered.name
        and _is_public(head, altered)
        and not _is_tested(head, altered, uses.mentions(clue.term))
        and not _is_inside_tested_class(altered, uses.importers(clue.home))
    ]
    if not gaps:
        return []
    tested = {family(path) for path in head.files if paths.role(path) == "test"}
    gaps = [gap for gap in gaps if family(gap[1].path) in tested]
    gaps.sort(key=lambda gap: -uses.of(gap[0]).total)
    return [_finding(altered) for _, altered in gaps[:MAX_FINDINGS]]


def _is_public(head: Tree, altered: Alteration) -> bool:
    """A decorated function or an override is left out: a framework calls it, not by its name."""
    facts, definition = language(altered.path), altered.definition
    if not facts or not definition or altered.kind not in CALLABLE or altered.how == edits.REMOVED:
        return False
    line = head.lines(altered.path)[altered.line - 1]
    hidden = definition.local or altered.owner.startswith("_") or altered.name == "main"
    return not hidden and not definition.decorated and bool(re.search(facts.public, line))


def _is_tested(head: Tree, altered: Alteration, mentions: list[Match]) -> bool:
    if any(paths.role(match.path) == "test" for match in mentions):
        return True
    if altered.owner and sum(text.defined(match.text) == altered.name for match in mentions) > 1:
        return True  # One of several implementations, which tests reach through their caller.
    inline = (head.text(altered.path) or "").partition(INLINE_TESTS)[2]
    return altered.name in inline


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
