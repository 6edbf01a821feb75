"""Paths that code may import although the tree has no such file."""

from collections.abc import Callable
from functools import cache

from diffproof.core.patterns import lazy
from diffproof.workspace import globs
from diffproof.workspace.opening import Workspace
from diffproof.workspace.scratch import path_text
from diffproof.workspace.tree import Tree

LINK_ROW = lazy(r"(?:^|\0)(?:120000|160000) \w+ \w+\t([^\0]+)")


def ignored_by_git(workspace: Workspace) -> Callable[[str], bool]:
    """Build output and local settings."""
    tree = workspace.trusted_tree

    @cache
    def matcher(folder: str) -> Callable[[str], bool]:
        try:
            return globs.matcher(tree.lines(f"{folder}.gitignore"))
        except ValueError:  # Git passes over a malformed pattern; we know nothing, so assume it.
            return lambda path: True

    def ignored(path: str) -> bool:
        starts = [0, *(index + 1 for index, letter in enumerate(path) if letter == "/")]
        return any(matcher(path[:start])(path[start:]) for start in starts)

    return ignored


def links(tree: Tree) -> list[str]:
    """The symbolic links and submodules."""
    return LINK_ROW.findall(path_text(tree.scratch.git("ls-tree", "-r", "-z", tree.oid)))
