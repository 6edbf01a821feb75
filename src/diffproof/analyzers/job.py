"""What an analyzer is given, and what it must provide."""

from collections.abc import Callable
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
    wants_leads: bool = True  # Only a model can follow them up.


class Analyzer(Protocol):
    """A plain module."""

    def run(self, job: Job) -> Analysis:
        """Report what the change introduced. Raise ToolError if that cannot be known."""


class Starter(Analyzer, Protocol):
    """One that waits for a program. It starts before the others, which then run meanwhile."""

    def start(self, job: Job) -> Callable[[], Analysis]:
        """Start the program. The function returned does the rest of `run`."""
