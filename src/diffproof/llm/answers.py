"""Prompts and answers without their secrets, and the cache of answers."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from diffproof.core.chat import Message, Prompt, ToolCall
from diffproof.core.model_settings import Effort
from diffproof.core.redaction import redact, redact_all
from diffproof.llm.endpoints import Endpoint
from diffproof.llm.wire import Json, as_object, as_text

# Redacting JSON as text can eat a quote, so JSON that holds a secret is kept decoded.
Text = str | Json


class Answer(Struct, frozen=True):
    """A redacted reply, in a form that the cache's own redaction leaves as it is."""

    text: Text
    calls: tuple[tuple[str, str, Text], ...] = ()
    opaque: Any = None
    lacks_tools: bool = False  # So that a rerun learns it at the same point.

    @property
    def message(self) -> Message:
        calls = tuple(ToolCall(id_, name, _encoded(given)) for id_, name, given in self.calls)
        return Message("assistant", _encoded(self.text), calls, opaque=self.opaque)


def redacted_answer(message: Message) -> Answer:
    calls = tuple((made.id, made.name, _redacted(made.arguments)) for made in message.tool_calls)
    return Answer(_redacted(message.text), calls, message.opaque)


def storable(answer: Answer, lacks_tools: bool) -> Answer:
    # Providers refuse signed reasoning that was altered, but can do without it.
    intact = redact_all(answer.opaque) == answer.opaque
    return replace(answer, opaque=answer.opaque if intact else None, lacks_tools=lacks_tools)


def redacted_prompt(prompt: Prompt, redact: Callable[[str], str]) -> Prompt:
    messages = tuple(
        redacted_answer(message).message
        if message.role == "assistant"
        else replace(message, text=redact(message.text))
        for message in prompt.messages
    )
    return replace(prompt, system=redact(prompt.system), messages=messages)


def answer_keys(endpoint: Endpoint, effort: Effort | None, prompt: Prompt) -> list[object]:
    """That of the whole prompt, then that of its gist if it has one."""
    forms: list[object] = [[replace(message, opaque=None) for message in prompt.messages]]
    forms += [prompt.gist.texts] if prompt.gist else []
    asked = [(prompt.system, form, prompt.schema, prompt.tools, prompt.last_turn) for form in forms]
    return [("answer", endpoint.name, endpoint.url, effort, question) for question in asked]


def _redacted(text: str) -> Text:
    clean = redact(text)
    if decoded := as_object(text[text.find("{") : text.rfind("}") + 1]):
        safe: Json = redact_all(decoded)
        if clean != text or safe != decoded:
            return safe
    return clean


def _encoded(text: Text) -> str:
    return text if isinstance(text, str) else as_text(text)
