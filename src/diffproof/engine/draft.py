"""A review in the making, which each step of a recipe works on in turn."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from msgspec import Struct

from diffproof.core.chat import Models, Role
from diffproof.core.errors import ModelError
from diffproof.core.events import Emit
from diffproof.core.finding import Finding
from diffproof.core.review import Deliberation, Gap
from diffproof.engine.brief import Brief
from diffproof.engine.catalogue import Lens
from diffproof.engine.parts import Part
from diffproof.workspace import threads
from diffproof.workspace.testing import TestRunner

T = TypeVar("T")
Item = TypeVar("Item")


@dataclass(eq=False)
class Claim:
    """A finding as it stands now."""

    finding: Finding
    part: Part | None = None  # The part whose prompt led to it, or told of it.

    @property
    def open(self) -> bool:
        return not self.finding.dropped


class Miss(Struct, frozen=True, kw_only=True):
    """A call that gave no answer."""

    what: str
    error: ModelError
    role: Role
    paths: tuple[str, ...] = ()
    tokens: int = 0
    hold_back: float = 0.0


@dataclass
class Draft:
    brief: Brief
    models: Models
    emit: Emit
    tests: TestRunner
    claims: list[Claim]
    hold_back: float = 0.0  # The share of the budget that the step now running leaves to others.
    parts: list[Part] = field(default_factory=list)  # Those that a lens read, riskiest first.
    lenses: list[Lens] = field(default_factory=list)  # Those of the last find step.
    misses: list[Miss] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    deliberation: Deliberation = field(default_factory=Deliberation)

    def each(self, job: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
        return threads.each(job, items, self.brief.settings.concurrency)

    def open_claims(self, part: Part, *, from_model: bool = True) -> list[Claim]:
        here = (claim for claim in self.claims if claim.part is part and claim.open)
        return [claim for claim in here if claim.finding.from_model == from_model]

    def window(self, role: Role, what: str, paths: Iterable[str] = ()) -> int | None:
        """The tokens that a prompt may hold; None, and a miss, if the role has no model."""
        try:
            return self.models.info(role).prompt_tokens
        except ModelError as error:
            self.misses.append(Miss(what=what, error=error, role=role, paths=tuple(paths)))
            return None
