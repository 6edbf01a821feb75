"""The definition and the uses of a name that a model asks about."""

from collections.abc import Callable

from diffproof.core.impact import Impact
from diffproof.core.wording import count
from diffproof.impact import paths, picks, text
from diffproof.impact.mentions import Mentions
from diffproof.impact.packing import Packing
from diffproof.impact.picks import Pick
from diffproof.workspace.tree import Match, Tree

ROLE_SCORES = {"source": 1.0, "test": 0.3, "docs": 0.1, "record": 0.01}


def find(head: Tree, allows: Callable[[str], bool], name: str, tokens: int) -> Impact:
    """For `Cart.total` it finds `total`, and puts the files that name `Cart` first."""
    whole = name.strip().removesuffix("()")
    parts = text.WORD.findall(whole)
    if not parts or not whole.isprintable() or len(whole) > text.MAX_COLUMNS:
        return Impact()
    member = "." in whole or "::" in whole
    term, owner = (parts[-1], "".join(parts[-2:-1])) if member else (whole, "")
    mentions = Mentions(head)
    mentions.search([whole, term, owner])
    if any(f"/{path}".endswith(f"/{whole}") for path in head.files):
        term, owner = whole, ""
    related = {match.path for match in mentions[owner]}
    matches = [match for match in mentions[term] if allows(match.path)]
    packing = Packing(head, {}, tokens, capped=False)
    packing.fill(picks.best_first(_pick(match, term, whole, related) for match in matches))
    shown = sum(packing.shows(match.path, match.line) for match in matches)
    cut = [f"{term}: {shown} of {count(len(matches), 'use')} shown"] * (shown < len(matches))
    return Impact(context=packing.context(), cut=tuple(cut))


def _pick(match: Match, term: str, whole: str, related: set[str]) -> Pick:
    role = paths.role(match.path)
    score = (
        ROLE_SCORES[role] * (2 if match.path in related else 1) * (2 if whole in match.text else 1)
    )
    if text.COMMENT.match(match.text) or text.IMPORT.match(match.text):
        score *= 0.2
    elif text.defined(match.text) == term:
        return Pick(score * 3, match.path, match.line, "definition", term, f"defines {term}")
    relation: picks.Relation = "test" if role == "test" else "use"
    return Pick(score, match.path, match.line, relation, term, f"uses {term}")
