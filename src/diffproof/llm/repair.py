"""An answer that can be used, with one more try for one that cannot."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from diffproof.core.chat import Message, Prompt, estimate_tokens
from diffproof.core.errors import ModelError
from diffproof.core.model_settings import Effort
from diffproof.llm.answers import Answer, redacted_answer
from diffproof.llm.faults import quote
from diffproof.llm.model import LEAST_OUTPUT, Model
from diffproof.llm.wire import Reply

T = TypeVar("T")

FLAWS = {"cut off": "it was cut off at the output limit", "refused": "it was a refusal"}


def usable_answer(
    model: Model, prompt: Prompt, effort: Effort | None, read: Callable[[Message], T]
) -> tuple[Answer, T]:
    wanted, least = model.max_output, LEAST_OUTPUT
    reply = model.send(prompt, effort, wanted, least)
    try:
        return _accept(reply, prompt, read)
    except ValueError as error:
        complaint = f"Your answer could not be used: {quote(model.endpoint, str(error))}"

    assert reply.tokens
    spare = model.facts.window - reply.tokens.input
    said = redacted_answer(reply.message).message.text
    if reply.ending == "cut off":
        complaint += " Think less and write less."
        # Reasoning may have used it all. With less room than before, it would only happen again.
        least = reply.tokens.output
        if not model.endpoint.settings.max_output_tokens:
            wanted = max(wanted, min(2 * wanted, spare - 100))
    shown = reply.ending == "complete" and said.strip() and estimate_tokens(said) < spare - wanted
    added = [Message("assistant", said)] if shown else []
    added.append(Message("user", f"{complaint} Answer again, in the form that was asked for."))
    # A model that wrote a bad answer is done with its tools, so the schema can be enforced.
    last_turn = prompt.last_turn or bool(said.strip() and not reply.message.tool_calls)
    again = replace(prompt, messages=(*prompt.messages, *added), last_turn=last_turn)

    reply = model.send(again, effort, wanted, least)
    try:
        return _accept(reply, again, read)
    except ValueError as error:
        name = model.endpoint.name
        raise ModelError(
            f"{name} twice gave an answer that could not be used: "
            + quote(model.endpoint, str(error)),
            f'Raise `max_output_tokens` under [models."{name}"], or lower the role\'s `effort`.'
            if reply.ending == "cut off"
            else "Try again, or use a stronger model.",
        ) from None


def _accept(reply: Reply, prompt: Prompt, read: Callable[[Message], T]) -> tuple[Answer, T]:
    message = reply.message
    if prompt.last_turn or not prompt.tools:
        message = replace(message, tool_calls=(), opaque=None)
    if reply.ending != "complete":
        raise ValueError(FLAWS[reply.ending])
    if not (message.text.strip() or message.tool_calls):
        raise ValueError(
            "no tool may be called now" if reply.message.tool_calls else "it was empty"
        )
    answer = redacted_answer(message)
    return answer, read(answer.message)
