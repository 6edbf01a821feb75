"""What passes between the retry loop and the adapter of a protocol."""

from typing import Annotated, Any, Literal, Protocol

import msgspec
from msgspec import Meta, Struct

from diffproof.core.chat import Message, Prompt, Tool
from diffproof.core.errors import ModelError
from diffproof.core.json_answer import decode
from diffproof.core.model_settings import Effort
from diffproof.llm.endpoints import Endpoint

Json = dict[str, Any]
Count = Annotated[int, Meta(ge=0, le=10**9)]  # Of tokens in one call.
# What a server may turn out to lack. A request is then sent again without it.
Feature = Literal[
    "json_schema", "json_object", "tools", "effort", "max_tokens", "cache_marks", "signed_reasoning"
]
Ending = Literal["complete", "cut off", "refused"]


class Tokens(Struct, frozen=True):
    input: int = 0  # With the two below.
    output: int = 0  # With reasoning.
    cache_read: int = 0
    cache_write: int = 0


class Call(Struct, frozen=True, kw_only=True):
    endpoint: Endpoint
    prompt: Prompt
    effort: Effort | None
    window: int
    max_output: int
    lacks: frozenset[Feature]

    @property
    def may_call_tools(self) -> bool:
        return bool(self.prompt.tools) and not self.prompt.last_turn

    @property
    def enforced_schema(self) -> Json | None:
        return None if "json_schema" in self.lacks else self.prompt.schema

    @property
    def system_with_schema(self) -> str:
        """For servers that enforce a schema without showing it to the model, or ignore it."""
        if not self.prompt.schema:
            return self.prompt.system
        schema = as_text(self.prompt.schema)
        return f"{self.prompt.system}\n\nYour final answer is JSON alone, in this schema:\n{schema}"

    def echo(self, message: Message) -> Any:
        """What this model asked to get back with one of its own messages."""
        if "signed_reasoning" in self.lacks:
            return None
        return (message.opaque or {}).get(self.endpoint.name)

    def keep(self, data: Any) -> Json | None:
        """The `opaque` of a reply, under the model's name, so that no fallback is sent it."""
        return {self.endpoint.name: data} if data else None


class Reply(Struct, frozen=True):
    message: Message
    tokens: Tokens | None  # None if the server did not say.
    ending: Ending = "complete"


class Fault(ModelError):
    """One attempt failed."""

    def __init__(
        self,
        problem: str,
        remedy: str = "",
        *,
        transient: bool = False,
        billed: Literal["no", "until it failed", "in full"] = "no",
        wait: float | None = None,
        lacks: Feature | None = None,
        outage: bool = False,
    ) -> None:
        super().__init__(problem, remedy)
        self.transient = transient  # The same request may succeed.
        self.billed = billed  # At worst.
        self.wait = wait  # The seconds that the server asked for.
        self.lacks = lacks
        self.outage = outage  # It counts towards opening the circuit breaker.


class Adapter(Protocol):
    """A module that speaks one protocol over HTTP."""

    ROUTE: str

    def body(self, call: Call) -> Json: ...

    def reply(self, call: Call, data: bytes) -> Reply:
        """Raises ValueError for what is not an answer in this protocol."""


def as_text(value: object) -> str:
    return msgspec.json.encode(value).decode()


def as_object(text: str) -> Json:
    """A tool call's arguments, for protocols that cannot carry broken JSON."""
    try:
        return decode(text, Json)
    except ValueError:
        return {}


def function(tool: Tool) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
