"""Anthropic's Messages API."""

import msgspec
from msgspec import Struct

from diffproof.core.chat import Message, ToolCall
from diffproof.core.json_answer import decode
from diffproof.llm.wire import Call, Count, Ending, Json, Reply, Tokens, as_object, as_text

ROUTE = "/v1/messages"
THINKING = ("thinking", "redacted_thinking")
ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "cut off",
    "model_context_window_exceeded": "cut off",
    "schema_enforcement_failed": "refused",
    "refusal": "refused",
}


class _Block(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Json = {}


class _Usage(Struct):
    input_tokens: Count  # Without the two below.
    output_tokens: Count
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None


class _Response(Struct):
    content: list[Json]
    stop_reason: str | None = None
    usage: _Usage | None = None


def body(call: Call) -> Json:
    prompt = call.prompt
    # Writing to the cache costs extra, so only what another call will read is marked.
    marked = {prompt.shared, len(prompt.messages) if call.may_call_tools else 0}
    messages: list[Json] = []
    for number, message in enumerate(prompt.messages, 1):
        blocks = _blocks(call, message)
        if number in marked and "cache_marks" not in call.lacks:
            blocks[-1] = blocks[-1] | {"cache_control": {"type": "ephemeral"}}
        role = "assistant" if message.role == "assistant" else "user"
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        else:
            messages.append({"role": role, "content": blocks})

    schema = call.enforced_schema
    request: Json = {
        "model": call.endpoint.model,
        "max_tokens": call.max_output,
        "system": prompt.system if schema else call.system_with_schema,
        "messages": messages,
    }
    if schema:
        request["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    if call.effort:
        request.setdefault("output_config", {})["effort"] = call.effort
    if prompt.tools:
        request["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in prompt.tools
        ]
        if prompt.last_turn:
            request["tool_choice"] = {"type": "none"}
    return request


def reply(call: Call, data: bytes) -> Reply:
    response = decode(data, _Response)
    blocks = msgspec.convert(response.content, list[_Block])
    text = "".join(block.text for block in blocks)
    calls = tuple(ToolCall(b.id, b.name, as_text(b.input)) for b in blocks if b.type == "tool_use")
    thinking = [block for block in response.content if block["type"] in THINKING and calls]
    tokens = None
    if usage := response.usage:
        read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
        tokens = Tokens(usage.input_tokens + read + written, usage.output_tokens, read, written)
    message = Message("assistant", text, calls, opaque=call.keep(thinking))
    return Reply(message, tokens, ENDINGS.get(response.stop_reason, "complete"))


def _blocks(call: Call, message: Message) -> list[Json]:
    if message.role == "tool":
        answered = {"tool_use_id": message.tool_call_id, "content": message.text}
        return [{"type": "tool_result"} | answered]
    calls = [
        {"type": "tool_use", "id": made.id, "name": made.name, "input": as_object(made.arguments)}
        for made in message.tool_calls
    ]
    # A blank text block is refused, and so is a message with no block.
    text = message.text if message.text.strip() else "" if calls else "(empty)"
    said = [{"type": "text", "text": text}] if text else []
    return [*(call.echo(message) or ()), *said, *calls]
