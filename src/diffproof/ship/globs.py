"""A glob that a user wrote, read as in .gitignore."""

import re
from collections.abc import Callable

MAX_LENGTH = 4096
MAX_STARS = 3  # Each one more multiplies the time that a mismatch takes.


def matcher(glob: str) -> Callable[[str], bool]:
    """Whether a path fits. Raises ValueError for a bad glob."""
    from pathspec import GitIgnoreSpec

    parts = glob.split("/")
    if len(glob) > MAX_LENGTH:
        raise ValueError("the glob is longer than any path")
    if max(parts.count("**"), *(part.count("*") for part in parts)) > MAX_STARS:
        raise ValueError("the glob has too many stars")
    try:
        return GitIgnoreSpec.from_lines([glob]).match_file
    except re.error as error:
        raise ValueError(f"the glob has a {error.msg}") from None
