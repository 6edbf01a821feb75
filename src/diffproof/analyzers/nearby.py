"""The text in and around a file's hunks, for cheap tests that spare a full check."""

from diffproof.core.change import FileChange
from diffproof.workspace.tree import Tree


def changed_text(head: Tree, file: FileChange, margin: int) -> str:
    """The added lines, with `margin` lines on each side of every hunk."""
    lines = head.lines(file.path)
    kept: list[str] = []
    end = 0
    for hunk in file.hunks:
        start = max(end, hunk.new_start - 1 - margin)
        end = hunk.new_end - 1 + margin
        kept += lines[start:end]
    return "\n".join(kept)
