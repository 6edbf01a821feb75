"""Why a request is turned down, and the HTTP status for each expected failure."""

from typing import TypeVar

from msgspec import Struct

from diffproof.app.advice import without_flags
from diffproof.core.errors import DiffproofError, UsageError
from diffproof.store.access import StoreError

T = TypeVar("T")


class Refusal(DiffproofError):
    def __init__(self, status: int, problem: str, remedy: str = "") -> None:
        super().__init__(problem, remedy)
        self.status = status


class Problem(Struct, frozen=True):
    error: str
    remedy: str = ""


def found(thing: T | None, name: str) -> T:
    """What belongs to someone else gets the same answer as what does not exist."""
    if thing is None:
        raise Refusal(404, f"There is no such {name}.", "Check it, and that you may see it.")
    return thing


def explain(error: DiffproofError) -> tuple[int, Problem]:
    if isinstance(error, StoreError):  # Its words name the database's host and user.
        return 503, Problem("The database cannot be used just now.", "Try again shortly.")
    status = 422 if isinstance(error, UsageError) else 502
    status = error.status if isinstance(error, Refusal) else status
    return status, Problem(error.problem, without_flags(error.remedy, commands=False))
