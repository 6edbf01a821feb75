"""Ids that survive moved lines and a model's rewording."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from diffproof.core.finding import Finding
from diffproof.workspace.syntax import enclosing_symbol
from diffproof.workspace.tree import Tree

ID_LENGTH = 12
Anchor = tuple[str, str, int]  # A line's symbol, its text, and which occurrence of the two it is.


def identified(head: Tree, findings: Sequence[Finding]) -> list[Finding]:
    lines: dict[str, set[int]] = defaultdict(set)
    for finding in findings:
        lines[finding.path].add(finding.line)
    anchors = {path: _anchors(head, path, wanted) for path, wanted in lines.items()}
    taken: Counter[str] = Counter()
    named = []
    # Open findings go first, so that one that was dropped on the same line cannot take their id.
    for finding in sorted(findings, key=lambda finding: bool(finding.dropped)):
        key = repr((finding.path, finding.rule, anchors[finding.path].get(finding.line)))
        digest = hashlib.sha256(f"{key}{taken[key]}".encode()).hexdigest()
        taken[key] += 1
        named.append(replace(finding, id=digest[:ID_LENGTH]))
    return named


def _anchors(head: Tree, path: str, wanted: set[int]) -> dict[int, Anchor]:
    texts = ["".join(line.split()) for line in head.lines(path)]
    sought = {texts[line - 1] for line in wanted if 0 < line <= len(texts)}
    root = head.syntax(path)
    seen: Counter[tuple[str, str]] = Counter()
    anchors = {}
    for line, text in enumerate(texts, 1):
        if text in sought:
            symbol = enclosing_symbol(root, line) if root else ""
            anchors[line] = (symbol, text, seen[symbol, text])
            seen[symbol, text] += 1
    return anchors
