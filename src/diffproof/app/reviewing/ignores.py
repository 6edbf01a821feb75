"""Inline comments that silence a finding."""

from collections import Counter

from diffproof.analyzers.nearby import changed_text
from diffproof.core.finding import Finding
from diffproof.core.patterns import lazy
from diffproof.workspace.opening import Workspace

MARKER = lazy(r"(?i)diffproof: ?ignore ?\[([^\]\n]{1,200})\]")
COMMENT = lazy(r"#|//|/\*|--|;|%")
ONLY_COMMENT = lazy(r"\s*(#|//|\{?/\*|(<!)?--|;|%)")


def silencing_line(workspace: Workspace, finding: Finding) -> int | None:
    """The line of the comment that names this finding's rule: on it, or alone just above it."""
    lines = workspace.head.lines(finding.path)
    names = {finding.rule.lower(), finding.rule.lower().rpartition("/")[2]}
    for number in dict.fromkeys([finding.line, finding.end_line, finding.line - 1]):
        text = lines[number - 1] if 0 < number <= len(lines) else ""
        if names & _rules(text) and (number >= finding.line or ONLY_COMMENT.match(text)):
            return number
    return None


def is_new(workspace: Workspace, path: str, line: int) -> bool:
    """Whether the change wrote a line."""
    return any(f.path == path and f.line_at_base(line) is None for f in workspace.change.files)


def count_added(workspace: Workspace) -> int:
    """How many the change adds; one that it only moves is not counted."""
    added: Counter[frozenset[str]] = Counter()
    removed: Counter[frozenset[str]] = Counter()
    for file in workspace.change.reviewable():
        if "diffproof" in changed_text(workspace.head, file, margin=0).lower():
            lines = workspace.head.lines(file.path)
            added.update(filter(None, (_rules(lines[n - 1]) for n in file.added_lines())))
    for file in workspace.change.reviewable() if added else ():
        lines = workspace.base.lines(file.old_path or "")
        removed.update(_rules(lines[n - 1]) for n in file.removed_lines())
    return (added - removed).total()


def _rules(line: str) -> frozenset[str]:
    marker = MARKER.search(line)
    if not marker or not COMMENT.search(line, 0, marker.start()):
        return frozenset()
    return frozenset(name.strip().lower() for name in marker[1].split(","))
