"""The port between the engine and model providers."""

from collections.abc import Callable
from typing import Any, Literal, Protocol, TypeVar

from msgspec import Struct

from diffproof.core.review import Usage

# A role with no model of its own uses the `model` setting; `local` has no such default.
Role = Literal["finder", "challenger", "prover", "judge", "local"]
T = TypeVar("T")


class Tool(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]  # JSON Schema.


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, so possibly broken.


class Message(Struct, frozen=True):
    role: Literal["user", "assistant", "tool"]
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str = ""
    # What a provider wants back unchanged on the next turn, such as signed reasoning.
    opaque: Any = None


class Gist(Struct, frozen=True):
    """A prompt's messages, less details that change often and that some answers do not rest on."""

    texts: tuple[str, ...]
    holds: Callable[[Message], bool]  # Whether a reply stands for every prompt with this gist.


class Prompt(Struct, frozen=True, kw_only=True):
    role: Role
    stage: str  # With `lens`, the row of the cost table.
    lens: str
    system: str
    messages: tuple[Message, ...]
    shared: int = 0  # How many leading messages other prompts start with too.
    schema: dict[str, Any] | None = None  # JSON Schema of the final answer.
    tools: tuple[Tool, ...] = ()
    last_turn: bool = False  # The tools stay described but may not be called.
    hold_back: float = 0.0  # The share of each cap that this call must leave to later stages.
    gist: Gist | None = None


class ModelInfo(Struct, frozen=True, kw_only=True):
    name: str  # "provider:model"
    prompt_tokens: int  # What a prompt may hold: the window less room for the answer.
    tools: bool  # Whether it can call tools.


class Models(Protocol):
    """The models of one review, under its budget. Safe to call from several threads."""

    def info(self, role: Role) -> ModelInfo:
        """Raises ModelError if the role has no usable model."""

    def ask(self, prompt: Prompt, read: Callable[[Message], T]) -> T:
        """Redact and send a prompt, and return what `read` makes of the reply.

        `read` raises ValueError for an unusable reply, which buys one repair; only replies that it
        accepts are cached. Raises BudgetError in place of a call that could exceed a cap, and
        ModelError when retries and fallbacks are spent.
        """

    def estimate(self, role: Role, prompt_tokens: int) -> float | None:
        """The dollars that a call of this size reserves, or None if the price is unknown."""

    def usage(self) -> Usage: ...


def estimate_tokens(text: str) -> int:
    """A size for planning prompts. Code takes a little under four bytes a token."""
    return len(text.encode()) * 2 // 7 + 1
