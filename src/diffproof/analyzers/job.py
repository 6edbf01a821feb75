"""What an analyzer is given, and what it must provide."""

from typing import Protocol

from msgspec import Struct

from diffproof.core.review import Analysis
from diffproof.core.settings import Settings
from diffproof.workspace.cache import Cache
from diffproof.workspace.opening import Workspace


class Job(Struct, frozen=True):
    workspace: Workspace
    settings: Settings
    cache: Cache
    hurried: bool = False  # A commit is waiting, so slow and networked tools stay out.


class Analyzer(Protocol):
    """A plain module."""

    def run(self, job: Job) -> Analysis:
        """Report what the change introduced. Raise ToolError if that cannot be known."""
