"""What a server and a runner send each other. Their releases may differ: only add fields."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from diffproof.app.delegated.profiles import ProfileName
from diffproof.core.limits import MB
from diffproof.core.review import Analysis
from diffproof.github.pulls import Pull

CLAIM_PATH, ANSWER_PATH = "/runner/claim", "/runner/answer"
MAX_ANSWER_BYTES = 5 * MB
Line = Annotated[int, Meta(ge=1, le=2**31 - 1)]


class Order(Struct, frozen=True, kw_only=True):
    pull: Pull
    settings: dict[str, Any] = {}  # The server's. The repository's own are read from its base.
    flags: dict[str, Any] = {}
    profile: ProfileName | None = None  # None asks for the outside tools.
    setup: str | None = None
    deadline: float = 0  # No answer is taken after it.


class Grant(Struct, frozen=True):
    order: Order
    token: str  # It reads the one repository.


class Concealed(Struct, frozen=True):
    """A line in which a tool saw a secret, so that no excerpt or prompt may hold it."""

    side: Literal["base", "head"]
    path: str
    line: Line


class Analysed(Struct, frozen=True, tag="analysed"):
    analysis: Analysis
    concealed: tuple[Concealed, ...] = ()


class Ran(Struct, frozen=True, tag="ran"):
    outcome: Literal["success", "failure", "timed_out"]
    output: Annotated[str, Meta(max_length=10_000)]


class Failed(Struct, frozen=True, tag="failed"):
    """The work was not done."""

    reason: Annotated[str, Meta(max_length=2000)]


Answer = Analysed | Ran | Failed
