"""Code like the code under review, to show the conventions of the house."""

import posixpath
import re
from collections.abc import Iterator

from diffproof.core.finding import Excerpt
from diffproof.engine import listing
from diffproof.engine.brief import Brief
from diffproof.engine.listing import Listing
from diffproof.engine.parts import Part
from diffproof.workspace.syntax import extension

MAX_EXCERPTS, MAX_NEIGHBOURS, WINDOW, MAX_QUERY = 4, 30, 30, 2000
WORD = re.compile(r"[A-Za-z_]\w{2,}")


def similar_code(brief: Brief, part: Part, tokens: int) -> list[Listing]:
    added = "\n".join(row.text for item in part.listings for row in item.rows if row.sign == "+ ")
    if not added.strip():
        return []
    head = brief.workspace.head
    found = brief.search(added[:MAX_QUERY], 2 * MAX_EXCERPTS) if brief.search else []
    excerpts = [
        head.excerpt(excerpt.path, excerpt.start, excerpt.end)
        for excerpt in found or _neighbours(brief, part, set(WORD.findall(added)))
        if excerpt.path not in part.paths and not brief.excluded(excerpt.path)
    ]
    listings = (listing.of_excerpt(e, "similar code") for e in excerpts[:MAX_EXCERPTS] if e.lines)
    return listing.within(listings, tokens)


def _neighbours(brief: Brief, part: Part, words: set[str]) -> Iterator[Excerpt]:
    """From unchanged files of the same kind in the same folders, the most alike passage of each."""
    head = brief.workspace.head
    changed = {file.path for file in brief.workspace.change.files}
    kinds = {(posixpath.dirname(path), extension(path)) for path in part.paths}
    paths = [
        p for p in head.files if (posixpath.dirname(p), extension(p)) in kinds and p not in changed
    ]
    ranked = []
    for path in paths[:MAX_NEIGHBOURS]:
        lines = head.lines(path)
        passages = [
            (-len(words.intersection(WORD.findall("\n".join(lines[at : at + WINDOW])))), path, at)
            for at in range(0, len(lines), WINDOW)
        ]
        ranked += [min(passages)] if passages else []
    for _, path, at in sorted(ranked)[: 2 * MAX_EXCERPTS]:
        yield head.excerpt(path, at + 1, at + WINDOW)
