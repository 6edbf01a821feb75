"""Progress. One stream feeds every display and log."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct


class Event(Struct, frozen=True):
    """A step starts and later finishes under the same name; a note happens within it."""

    kind: Literal["started", "finished", "note"]
    step: str  # "python", "find: security (2/3)", "challenge"
    detail: str = ""  # Redacted by whoever shows or stores it.


class Charged(Event, frozen=True, kw_only=True):
    """The note that follows each model call. Only listeners see the count; it is not stored."""

    tokens: int


# Called from any thread.
Emit = Callable[[Event], None]


def discard(event: Event) -> None:
    """The listener for callers that show no progress."""
