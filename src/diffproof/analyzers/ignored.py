"""Paths that git ignores: build output, which code may import although no revision holds it."""

from collections.abc import Callable
from functools import cache

from diffproof.workspace.opening import Workspace


def ignored_by_git(workspace: Workspace) -> Callable[[str], bool]:
    # Someone else's change cannot excuse a missing file by ignoring it.
    tree = workspace.base if workspace.untrusted else workspace.head

    @cache
    def matcher(folder: str) -> Callable[[str], bool]:
        lines = tree.lines(f"{folder}.gitignore")
        if not lines:
            return lambda path: False
        from pathspec import GitIgnoreSpec

        try:
            return GitIgnoreSpec.from_lines(lines).match_file
        except ValueError:  # Git passes over a malformed pattern; we know nothing, so assume it.
            return lambda path: True

    def ignored(path: str) -> bool:
        starts = [0, *(index + 1 for index, letter in enumerate(path) if letter == "/")]
        return any(matcher(path[:start])(path[start:]) for start in starts)

    return ignored
