"""What a change alters, and the code chosen to show its effect."""

from collections.abc import Sequence
from typing import Literal, Protocol

from msgspec import Struct

from diffproof.core.finding import Excerpt, Location


class Altered(Struct, frozen=True, kw_only=True):
    """A function, field, key, file name or the like that the change alters."""

    name: str
    kind: str  # "function", "method", "class", "field", "constant", "string", "file", ...
    path: str
    line: int  # At head.
    how: str  # "removed", "signature changed", "raises differently", ...
    uses: tuple[Location, ...] = ()  # The best-ranked of its uses in untouched code.
    use_count: int = 0  # All of them.


class Context(Struct, frozen=True, kw_only=True):
    """Lines at head that the diff does not show and a reviewer needs."""

    excerpt: Excerpt
    relation: Literal["use", "enclosing", "definition", "test", "co-change"]
    name: str  # The symbol or file that it concerns.
    why: str  # One line for the prompt, such as "calls total(), whose signature changed".


class Impact(Struct, frozen=True, kw_only=True):
    altered: tuple[Altered, ...] = ()
    context: tuple[Context, ...] = ()  # Best first.
    cut: tuple[str, ...] = ()  # One line for each list of uses that was cut short.


class Surveyor(Protocol):
    """Answers the engine's questions on the code around a change, from any thread."""

    def impact(self, paths: Sequence[str], tokens: int) -> Impact:
        """What the changes to some files affect, within a budget that `estimate_tokens` counts."""

    def references(self, name: str, tokens: int) -> Impact:
        """The definition and the uses of any name at head."""

    def fan_in(self, path: str) -> int:
        """How many other files use what the change alters in one file."""
