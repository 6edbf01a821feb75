"""OpenAI's chat completions, which most other servers speak too."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from diffproof.core.chat import Message, ToolCall
from diffproof.core.json_answer import decode
from diffproof.llm.ollama import check_uncut
from diffproof.llm.providers import PROVIDERS
from diffproof.llm.wire import Call, Count, Ending, Json, Reply, Tokens, as_text, function

ROUTE = "/chat/completions"
ENDINGS: dict[str | None, Ending] = {"length": "cut off", "content_filter": "refused"}
# Gemini refuses a tool call without a signature, and takes this one for those of other models.
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class _Function(Struct):
    name: str
    arguments: str | Json | None = None


class _ToolCall(Struct):
    function: _Function
    id: str | None = None
    extra_content: Any = None


class _Part(Struct):
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None
    reasoning_content: Any = None
    reasoning_details: Any = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Details(Struct):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None


class _Usage(Struct):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    total_tokens: Count | None = None
    prompt_tokens_details: _Details | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None
    system_fingerprint: str | None = None


def body(call: Call) -> Json:
    prompt = call.prompt
    messages = [{"role": "system", "content": call.system_with_schema}]
    messages += [_message(call, message) for message in prompt.messages]
    marks = PROVIDERS[call.endpoint.provider].marks_cache and "cache_marks" not in call.lacks
    if marks and prompt.shared:
        last: Json = messages[prompt.shared]
        part = {"type": "text", "text": last["content"], "cache_control": {"type": "ephemeral"}}
        last["content"] = [part]
    # A server that does not know the newer name would ignore it, and with it the budget.
    limit = "max_completion_tokens" if "max_tokens" in call.lacks else "max_tokens"
    request: Json = {"model": call.endpoint.model, "messages": messages, limit: call.max_output}
    if call.effort:
        request["reasoning_effort"] = call.effort
    if prompt.tools:
        request["tools"] = [{"type": "function", "function": function(t)} for t in prompt.tools]
        if prompt.last_turn:
            request["tool_choice"] = "none"
    # Servers that hold the output to a grammar would leave the model no way to call a tool.
    if prompt.schema and not call.may_call_tools:
        if schema := call.enforced_schema:
            named = {"name": "answer", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": named}
        elif "json_object" not in call.lacks:
            request["response_format"] = {"type": "json_object"}
    return request


def reply(call: Call, data: bytes) -> Reply:
    completion = decode(data, _Completion)
    choice = completion.choices[0]
    said = choice.message
    tokens = _tokens(completion.usage or _Usage())
    if tokens and completion.system_fingerprint == "fp_ollama":
        check_uncut(call, tokens.input)

    calls, signatures = [], {}
    for index, made in enumerate(said.tool_calls or ()):
        given = made.function.arguments or {}
        call_id = made.id or f"call_{len(call.prompt.messages)}_{index}"
        arguments = given if isinstance(given, str) else as_text(given)
        calls.append(ToolCall(call_id, made.function.name, arguments))
        if made.extra_content:
            signatures[call_id] = made.extra_content
    echo = {
        "reasoning_content": said.reasoning_content,
        "reasoning_details": said.reasoning_details,
        "signatures": signatures,
    }
    opaque = call.keep({name: value for name, value in echo.items() if value and calls})
    content = said.content or ""
    text = content if isinstance(content, str) else "".join(part.text for part in content)
    if text.lstrip().startswith("<think>"):  # From a server that does not set reasoning apart.
        text = text.partition("</think>")[2].lstrip()
    ending = "refused" if said.refusal else ENDINGS.get(choice.finish_reason, "complete")
    return Reply(Message("assistant", text, tuple(calls), opaque=opaque), tokens, ending)


def _message(call: Call, message: Message) -> Json:
    sent: Json = {"role": message.role, "content": message.text}
    if message.role == "tool":
        sent["tool_call_id"] = message.tool_call_id
    echo = dict(call.echo(message) or {})
    signatures = echo.pop("signatures", {})
    unsigned = UNSIGNED if call.endpoint.provider == "google" and not signatures else None
    for made in message.tool_calls:
        named = {"name": made.name, "arguments": made.arguments}
        entry = {"id": made.id, "type": "function", "function": named}
        if signature := signatures.get(made.id, unsigned):
            entry["extra_content"] = signature
        sent.setdefault("tool_calls", []).append(entry)
    return sent | echo


def _tokens(usage: _Usage) -> Tokens | None:
    if not usage.prompt_tokens or usage.completion_tokens is None:
        return None
    # Gemini counts its reasoning in the total alone.
    received = max(usage.completion_tokens, (usage.total_tokens or 0) - usage.prompt_tokens)
    details = usage.prompt_tokens_details or _Details()
    return Tokens(
        usage.prompt_tokens, received, details.cached_tokens or 0, details.cache_write_tokens or 0
    )
