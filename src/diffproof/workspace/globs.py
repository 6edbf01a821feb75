"""Globs that a user wrote, read as in .gitignore. A bad one raises ValueError."""

import re
from collections.abc import Callable, Sequence

MAX_LENGTH = 4096
MAX_STARS = 3  # Each one more multiplies the time that a mismatch takes.


def matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """Whether a path fits."""
    if not globs:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(globs).match_file
    except re.error as error:
        raise ValueError(f"a glob has a {error.msg}") from None


def bounded(glob: str) -> Callable[[str], bool]:
    """The same for one glob, which must be quick to try."""
    parts = glob.split("/")
    if len(glob) > MAX_LENGTH:
        raise ValueError("the glob is longer than any path")
    if max(parts.count("**"), *(part.count("*") for part in parts)) > MAX_STARS:
        raise ValueError("the glob has too many stars")
    return matcher([glob])
