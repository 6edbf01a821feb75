"""What a hook reviews, and whether the result stops git."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from diffproof.app.options import QUICK, Options
from diffproof.core.change import Target
from diffproof.core.errors import UsageError
from diffproof.core.review import Review
from diffproof.workspace.repository import require_repository

T = TypeVar("T")


def stops(review: Review) -> bool:
    """An incomplete review only warns: an outage must not hold up anyone's work."""
    return review.status in ("failed", "needs_human")


def about_to_commit(folder: Path) -> Target:
    """What is staged. In a merge, most of that is other people's work."""
    git_dir = folder / os.environ.get("GIT_DIR", ".git")
    if not git_dir.is_dir():
        git_dir = require_repository(folder).git_dir
    heads = git_dir / "MERGE_HEAD"
    return Target(kind="staged", merged=tuple(heads.read_text().split()) if heads.exists() else ())


def despite_settings(
    check: Callable[[Options], T], options: Options, warn: Callable[[str], None]
) -> T:
    """A mistake in the settings must neither stop every commit nor let a secret through."""
    try:
        return check(options)
    except UsageError as error:
        warn(f"{error} Until then, only the built-in checks run.")
    quick = replace(options, flags=QUICK)
    try:
        return check(quick)
    except UsageError:
        return check(replace(quick, config_file=Path(os.devnull), operator={}))
