"""Each mode is a flat list of steps over the shared stages."""

from msgspec import Struct

from diffproof.core.chat import Role


class Find(Struct, frozen=True):
    """Lenses read each part of the change, side by side."""

    lenses: tuple[str, ...]
    role: Role = "finder"
    tools: bool = False
    min_risk: int = 0  # Only files with at least this risk are read.
    open_choice: bool = False  # The `lenses` setting replaces these, where otherwise it adds.


class Merge(Struct, frozen=True):
    """Findings that overlap and make the same claim become one. No model."""


class Challenge(Struct, frozen=True):
    """An editor tries to refute each finding."""

    tools: bool = False


class Debate(Struct, frozen=True):
    """The lenses challenge each other's findings, until nothing changes."""

    rounds: int = 3


class Prove(Struct, frozen=True):
    """A test is written for each serious finding and run on head and base."""


class Judge(Struct, frozen=True):
    """A model scores the review; a low score buys one more challenge."""


class Enhance(Struct, frozen=True):
    """A model groups, explains and orders the tools' findings."""


Step = Find | Merge | Challenge | Debate | Prove | Judge | Enhance

RECIPES: dict[str, tuple[Step, ...]] = {
    "quick": (),
    "simple": (Find(("general",)), Merge()),
    "verified": (Find(("general",)), Merge(), Challenge(tools=True)),
    "fan-out": (
        Find(
            ("security", "typing", "performance", "accessibility", "error-handling"),
            open_choice=True,
        ),
        Merge(),
    ),
    "workflow": (
        Find(("scope", "standards", "error-handling", "security", "performance")),
        Merge(),
        Challenge(),
    ),
    "consensus": (Find(("advocate", "critic", "observer")), Merge()),
    "debate": (Find(("style", "logic", "security")), Merge(), Debate()),
    "agentic": (
        Find(("security", "correctness", "style"), tools=True),
        Merge(),
        Challenge(tools=True),
        Prove(),
        Judge(),
    ),
    "escalate": (Find(("general",), role="local"), Find(("general",), min_risk=5), Merge()),
}
