"""Ids that survive moved lines and a model's rewording."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from diffproof.core.finding import Finding
from diffproof.core.hashing import sha256
from diffproof.workspace.tree import Tree

ID_LENGTH = 12
# A model files one bug under any of these, from one run to the next.
ALIKE = dict.fromkeys(("model/error-handling", "model/concurrency"), "model/correctness")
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
        key = repr((finding.path, kind_of(finding), anchors[finding.path].get(finding.line)))
        if finding.category == "secret":  # Two private keys can start with the same line.
            rest = head.lines(finding.path)[finding.line : finding.end_line]
            key += "".join("".join(rest).split())
        named.append(replace(finding, id=digest(f"{key}{taken[key]}")))
        taken[key] += 1
    return named


def kind_of(finding: Finding) -> str:
    """What tells it apart from another finding on its line."""
    return ALIKE.get(finding.rule, finding.rule)


def digest(text: str) -> str:
    return sha256(text.encode())[:ID_LENGTH]


def _anchors(head: Tree, path: str, wanted: set[int]) -> dict[int, Anchor]:
    texts = ["".join(line.split()) for line in head.lines(path)]
    sought = {texts[line - 1] for line in wanted if 0 < line <= len(texts)}
    symbols = head.symbols(path)
    seen: Counter[tuple[str, str]] = Counter()
    anchors = {}
    for line, text in enumerate(texts, 1):
        if text in sought:
            symbol = symbols.get(line, "")
            anchors[line] = (symbol, text, seen[symbol, text])
            seen[symbol, text] += 1
    return anchors
