"""Findings laid out with the code that decides them, so that most need no tool to check."""

import re
from collections.abc import Sequence

from msgspec import Struct

from diffproof.core.chat import estimate_tokens
from diffproof.core.finding import Finding
from diffproof.engine import listing
from diffproof.engine.brief import Brief
from diffproof.engine.draft import Claim
from diffproof.engine.listing import Listing
from diffproof.engine.parts import Part
from diffproof.engine.prose import clipped, fenced, joined, one_line, tokens_of

MAX_CLAIMS = 10  # In one prompt.
MAX_CLAIM_TOKENS, MIN_EVIDENCE_TOKENS, MAX_EVIDENCE_TOKENS = 500, 700, 2000
ABOVE, BELOW, NEAR = 25, 12, 4
NAMES, NAME_TOKENS = 4, 600
CALLED = re.compile(r"\b([A-Za-z_]\w{3,})\s*\(")
NAMED = re.compile(r"`(?:\w+\.)*([A-Za-z_]\w{3,})(?:\(\))?`")


class Dossier(Struct, frozen=True):
    claims: dict[str, Claim]  # By the id that the model answers with.
    shared: tuple[str, ...]
    text: str
    listings: tuple[Listing, ...]


def dossiers(
    brief: Brief, part: Part, claims: Sequence[Claim], room: int, tools: Sequence[Claim] = ()
) -> list[Dossier]:
    """As few as fit the room. The first also lists the tools' findings in `tools`."""
    each = MAX_CLAIM_TOKENS + MIN_EVIDENCE_TOKENS
    # In a small window the part gives way: the evidence includes the diff around each finding.
    whole = room - tokens_of([part.overview, part.text]) >= 2 * each
    shared = (part.overview, part.text) if whole else ()
    room -= tokens_of(shared)
    size = min(max(room // each, 1), MAX_CLAIMS)
    made = []
    for at in range(0, len(claims), size):
        batch = {f"F{n}": claim for n, claim in enumerate(claims[at : at + size], 1)}
        listed = {f"T{n}": claim for n, claim in enumerate(tools[:size], 1) if whole and not at}
        text = joined(
            fenced("Findings", joined(*(describe(key, c.finding) for key, c in batch.items()))),
            fenced("Tools' findings", "\n".join(_heading(k, c.finding) for k, c in listed.items())),
        )
        share = min((room - estimate_tokens(text)) // len(batch), MAX_EVIDENCE_TOKENS)
        sent = list(part.listings) if whole else []
        before = len(sent)
        for claim in batch.values():
            sent += _fresh(_evidence(brief, claim.finding), sent, share)
        code = fenced("Code around the findings", listing.text_of(sent[before:]))
        made.append(Dossier(batch | listed, shared, joined(code, text), tuple(sent)))
    return made


def describe(key: str, finding: Finding) -> str:
    quotes = (f"Cites {c.path}:{c.line} ({c.kind}, {c.side}): {c.detail}" for c in finding.evidence)
    doubt = [f"Disputed: {finding.disputed}"] if finding.disputed else []
    text = "\n".join([_heading(key, finding), finding.message, *doubt, *quotes])
    return clipped(text, MAX_CLAIM_TOKENS)


def _heading(key: str, finding: Finding) -> str:
    place = f"{finding.path}:{finding.line}"
    return one_line(f"{key} {place} [{finding.severity}, {finding.rule}] {finding.title}")


def _evidence(brief: Brief, finding: Finding) -> list[Listing]:
    """Most telling first: the lines, their diff, their surroundings, then callers and callees."""
    head = brief.workspace.head
    places = [(finding.path, finding.line)]
    places += [(finding.cause.path, finding.cause.line)] if finding.cause else []
    changed = {file.path: file for file in brief.workspace.change.reviewable()}
    found = []
    for path, line in places:
        if path in changed:
            diff = listing.of_diff(brief, changed[path])
            found.append(listing.around(diff, changed[path], line, 3 * NEAR))
        else:
            found.append(
                listing.of_excerpt(head.excerpt(path, line - NEAR, line + NEAR), "untouched")
            )
    for path, line in places:
        excerpt = head.excerpt(path, line - ABOVE, line + BELOW)
        found.append(listing.of_excerpt(excerpt, f"around line {line}"))
    found += _related(brief, finding)
    return [item for item in found if not brief.excluded(item.path)]


def _related(brief: Brief, finding: Finding) -> list[Listing]:
    """The uses of the function that it is in, and the definitions of what it calls or names."""
    head = brief.workspace.head
    enclosing = head.symbols(finding.path).get(finding.line, "").rpartition(".")[2]
    quoted = "\n".join(head.shown(finding.path)[finding.line - 1 : finding.end_line])
    names = dict.fromkeys([enclosing, *CALLED.findall(quoted), *NAMED.findall(finding.message)])
    found = []
    for name in list(filter(None, names))[:NAMES]:
        impact = brief.surveyor.references(name, NAME_TOKENS)
        wanted = "use" if name == enclosing else "definition"
        more = "; other uses are not shown" if impact.cut and wanted == "use" else ""
        chosen = (context for context in impact.context if context.relation == wanted)
        found += [listing.of_excerpt(context.excerpt, context.why + more) for context in chosen]
    return found


def _fresh(offered: list[Listing], sent: list[Listing], tokens: int) -> list[Listing]:
    """Those that fit and add a line. A longer excerpt replaces one that it contains."""

    def rows(item: Listing) -> set[tuple[str, str, int]]:
        return {(item.path, row.side, row.line) for row in item.rows}

    seen = set().union(*map(rows, sent))
    kept: list[Listing] = []
    for item in offered:
        if not rows(item) <= seen and item.tokens <= tokens:
            kept = [k for k in kept if k.is_diff or not rows(k) <= rows(item)] + [item]
            seen |= rows(item)
            tokens -= item.tokens
    return kept
