"""Paths that code may import although the tree has no such file."""

import re
from collections.abc import Callable
from functools import cache

from diffproof.workspace.opening import Workspace
from diffproof.workspace.scratch import path_text
from diffproof.workspace.tree import Tree

LINK_ROW = re.compile(r"(?:^|\0)(?:120000|160000) \w+ \w+\t([^\0]+)")


def ignored_by_git(workspace: Workspace) -> Callable[[str], bool]:
    """Build output and local settings."""
    tree = workspace.trusted_tree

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


def links(tree: Tree) -> list[str]:
    """The symbolic links and submodules."""
    return LINK_ROW.findall(path_text(tree.scratch.git("ls-tree", "-r", "-z", tree.oid)))
