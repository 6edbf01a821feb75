"""OpenAI's Responses API, with nothing stored on their side."""

import msgspec
from msgspec import Struct

from diffproof.core.chat import Message, ToolCall
from diffproof.core.json_answer import decode
from diffproof.llm.wire import Call, Count, Ending, Json, Reply, Tokens, function

ROUTE = "/responses"


class _Part(Struct):
    type: str
    text: str = ""


class _Item(Struct):
    type: str
    content: list[_Part] | None = None
    phase: str | None = None
    call_id: str = ""
    name: str = ""
    arguments: str = ""


class _Details(Struct):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None


class _Usage(Struct):
    input_tokens: Count
    output_tokens: Count
    input_tokens_details: _Details | None = None


class _Incomplete(Struct):
    reason: str | None = None


class _Response(Struct):
    output: list[Json]
    usage: _Usage | None = None
    incomplete_details: _Incomplete | None = None


def body(call: Call) -> Json:
    prompt = call.prompt
    schema = call.enforced_schema
    # Some models put `instructions` after the input, where no cache would hold them.
    system = prompt.system if schema else call.system_with_schema
    items: list[Json] = [{"role": "system", "content": system}]
    for number, message in enumerate(prompt.messages, 1):
        marked = number == prompt.shared and "cache_marks" not in call.lacks
        items += _items(call, message, marked)
    request: Json = {
        "model": call.endpoint.model,
        "input": items,
        "max_output_tokens": call.max_output,
        "store": False,
    }
    if prompt.tools and "signed_reasoning" not in call.lacks:
        request["include"] = ["reasoning.encrypted_content"]
    if call.effort:
        request["reasoning"] = {"effort": call.effort}
    if prompt.tools:
        request["tools"] = [
            {"type": "function", "strict": False} | function(tool) for tool in prompt.tools
        ]
        if prompt.last_turn:
            request["tool_choice"] = "none"
    if schema:
        named = {"type": "json_schema", "name": "answer", "strict": True, "schema": schema}
        request["text"] = {"format": named}
    elif prompt.schema and "json_object" not in call.lacks:
        request["text"] = {"format": {"type": "json_object"}}
    return request


def reply(call: Call, data: bytes) -> Reply:
    response = decode(data, _Response)
    items = msgspec.convert(response.output, list[_Item])
    answers = [item for item in items if item.type == "message" and item.phase != "commentary"]
    parts = [part for item in answers for part in item.content or ()]
    calls = [ToolCall(i.call_id, i.name, i.arguments) for i in items if i.type == "function_call"]
    reasoning = [item for item in response.output if item.get("encrypted_content") and calls]
    text = "".join(part.text for part in parts)

    ending: Ending = "refused" if any(part.type == "refusal" for part in parts) else "complete"
    if stopped := response.incomplete_details:
        ending = "refused" if stopped.reason == "content_filter" else "cut off"
    tokens = None
    if usage := response.usage:
        details = usage.input_tokens_details or _Details()
        read, written = details.cached_tokens or 0, details.cache_write_tokens or 0
        tokens = Tokens(usage.input_tokens, usage.output_tokens, read, written)
    message = Message("assistant", text, tuple(calls), opaque=call.keep(reasoning))
    return Reply(message, tokens, ending)


def _items(call: Call, message: Message, marked: bool) -> list[Json]:
    if message.role == "tool":
        answered = {"call_id": message.tool_call_id, "output": message.text}
        return [{"type": "function_call_output"} | answered]
    if message.role == "user":
        mark = {"prompt_cache_breakpoint": {"mode": "explicit"}} if marked else {}
        return [{"role": "user", "content": [{"type": "input_text", "text": message.text, **mark}]}]
    said = [{"role": "assistant", "content": message.text}] if message.text else []
    calls = [
        {
            "type": "function_call",
            "call_id": made.id,
            "name": made.name,
            "arguments": made.arguments,
        }
        for made in message.tool_calls
    ]
    return [*(call.echo(message) or ()), *said, *calls]
