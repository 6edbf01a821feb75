"""Within a pull request, a finding keeps its first id through renames and harmless edits.

Threads, dismissals and resolutions all go by id, so they follow it too.
"""

import zlib
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from diffproof.app.pulls.since import Since
from diffproof.app.reviewing.identity import digest, kind_of
from diffproof.core.finding import Finding
from diffproof.core.secrets import find_secrets
from diffproof.github.markers import Sighting, SummaryMark, Trail, marker
from diffproof.workspace.tree import Tree

MAX_TRAIL = 12_000  # Characters of the summary comment.
MAX_SIGHTINGS = 600
RULED = ("dismissed", "resolved")


def advanced(trail: Trail | None, head: Tree) -> list[Sighting]:
    """The earlier findings in today's lines, without those whose code is gone."""
    if not trail or not trail.sightings:
        return []
    since, moved = Since(trail.head, head), []
    for old in trail.sightings:
        if at := since.follow(old.path, old.line):
            new = replace(old, path=at.path, line=at.line)
            changed = old.secret_lines and old.path in since.paths
            if not changed or _secrets(since.then, old) == _secrets(head, new):
                moved.append(new)
    return moved


def renamed(findings: Sequence[Finding], earlier: Sequence[Sighting]) -> list[Finding]:
    """The findings, each with the id that it had before. No id is given twice."""
    waiting: dict[tuple[str, int, str], list[Sighting]] = defaultdict(list)
    for old in earlier:
        waiting[old.path, old.line, old.kind].append(old)
    ids: dict[str, str] = {}
    # Titles tell apart the findings of one line, but a model rewords them.
    for by_title in (True, False):
        for finding in sorted(findings, key=lambda finding: bool(finding.dropped)):
            new = _sighting(finding)
            here = waiting[new.path, new.line, new.kind]
            same = next((old for old in here if old.title == new.title or not by_title), None)
            if same and finding.id not in ids:
                ids[finding.id] = same.id
                here.remove(same)
    taken = set(ids.values())
    for finding in findings:
        if finding.id not in ids:
            free = finding.id
            while free in taken:
                free = digest(free)
            ids[finding.id] = free
            taken.add(free)
    return [replace(finding, id=ids[finding.id]) for finding in findings]


def record(head: str, findings: Sequence[Finding], earlier: Sequence[Sighting]) -> Trail:
    """What went unseen today is kept too: it may only have been hidden by a gap."""
    ruled = [f for f in findings if (f.dropped or "").startswith(RULED)]
    seen = {f.id: _sighting(f) for f in (*ruled, *(f for f in findings if not f.dropped))}
    sightings = (*seen.values(), *(old for old in earlier if old.id not in seen))
    trail = Trail(head, sightings[:MAX_SIGHTINGS])
    while len(marker(SummaryMark("", trail=trail))) > MAX_TRAIL:
        trail = Trail(head, trail.sightings[: len(trail.sightings) * 3 // 4])
    return trail


def _sighting(finding: Finding) -> Sighting:
    lines = finding.end_line - finding.line + 1 if finding.category == "secret" else 0
    title = zlib.crc32(finding.title.encode(errors="replace"))
    return Sighting(finding.id, finding.path, finding.line, kind_of(finding), title, lines)


def _secrets(tree: Tree, at: Sighting) -> Sequence[object]:
    """A secret can change inside a comment, or below the first line of a key."""
    lines = tree.lines(at.path)[at.line - 1 : at.line - 1 + at.secret_lines]
    return [secret.digest for secret in find_secrets("\n".join(lines), at.path)] or lines
