"""Ollama's own API: its OpenAI-compatible one can neither set the window nor forbid truncation."""

import re

from msgspec import Struct

from diffproof.core.chat import Message, ToolCall
from diffproof.core.json_answer import decode
from diffproof.llm.wire import (
    Call,
    Count,
    Fault,
    Json,
    Reply,
    Tokens,
    as_object,
    as_text,
    function,
)

ROUTE = "/api/chat"
# With repeats squeezed out, code takes three or four characters a token, and prose five.
MOST_CHARACTERS_A_TOKEN = 6
SMALLEST_CUT = 500  # Tokens. Half of the smallest window.


class _Function(Struct):
    name: str
    arguments: Json | None = None


class _ToolCall(Struct):
    function: _Function


class _Message(Struct):
    content: str = ""
    tool_calls: list[_ToolCall] | None = None


class _Response(Struct):
    message: _Message
    done: bool = True
    done_reason: str = ""
    prompt_eval_count: Count = 0
    eval_count: Count = 0


def body(call: Call) -> Json:
    prompt = call.prompt
    names = {made.id: made.name for message in prompt.messages for made in message.tool_calls}
    messages = [{"role": "system", "content": call.system_with_schema}]
    request: Json = {
        "model": call.endpoint.model,
        "messages": messages + [_message(message, names) for message in prompt.messages],
        "stream": False,
        "truncate": False,
        "shift": False,
        "options": {"num_ctx": call.window, "num_predict": call.max_output},
    }
    if call.effort:
        request["think"] = call.effort
    # There is no `tool_choice`, and a `format` would leave the model no way to call a tool.
    if call.may_call_tools:
        request["tools"] = [{"type": "function", "function": function(t)} for t in prompt.tools]
    elif call.enforced_schema:
        request["format"] = call.enforced_schema
    elif prompt.schema and "json_object" not in call.lacks:
        request["format"] = "json"
    return request


def reply(call: Call, data: bytes) -> Reply:
    response = decode(data, _Response)
    tokens = None
    if response.prompt_eval_count:
        check_uncut(call, response.prompt_eval_count)
        tokens = Tokens(response.prompt_eval_count, response.eval_count)
    turn = len(call.prompt.messages)
    calls = tuple(
        ToolCall(f"call_{turn}_{index}", made.function.name, as_text(made.function.arguments or {}))
        for index, made in enumerate(response.message.tool_calls or ())
    )
    cut_off = response.done_reason == "length" or not response.done
    message = Message("assistant", response.message.content, calls)
    return Reply(message, tokens, "cut off" if cut_off else "complete")


def check_uncut(call: Call, tokens_read: int) -> None:
    """Catch a server that answered from a part of the prompt and said nothing."""
    text = " ".join([call.system_with_schema, *(m.text for m in call.prompt.messages)])
    least = len(re.sub(r"(.)\1+", r"\1", " ".join(text.split()))) // MOST_CHARACTERS_A_TOKEN
    native = call.endpoint.wire == "ollama"
    # The compatible API does not tell its window, but cuts to a power of two, or just over.
    round_size = tokens_read > SMALLEST_CUT and (tokens_read // 8).bit_count() == 1
    full = tokens_read >= call.window if native else round_size
    if full or max(tokens_read, SMALLEST_CUT) < least:
        raise Fault(
            f"Ollama cut the prompt to {tokens_read:,} tokens for {call.endpoint.name}.",
            f'Update Ollama, and set `window` under [models."{call.endpoint.name}"] to what the '
            "model holds."
            if native
            else f"Use --model ollama:{call.endpoint.model}, which sets the window.",
            billed="in full",
        )


def _message(message: Message, names: dict[str, str]) -> Json:
    sent: Json = {"role": message.role, "content": message.text}
    if message.role == "tool":
        sent["tool_name"] = names.get(message.tool_call_id, "")
    if message.tool_calls:
        sent["tool_calls"] = [
            {"function": {"name": made.name, "arguments": as_object(made.arguments)}}
            for made in message.tool_calls
        ]
    return sent
