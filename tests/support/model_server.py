"""A scripted model on loopback that speaks the OpenAI, Anthropic and Ollama protocols.

    with ModelServer(lambda request: {"findings": []}) as server:
        repo.review("--model", "openai:test", "--base-url", server.url)

The script gets a `Request` and returns text, a dict (sent as JSON text), a `Call` or a list of
them, an `Answer` or a `Failure`. It runs on several threads at once.
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROTOCOLS = {
    "/chat/completions": "openai",
    "/responses": "responses",
    "/v1/messages": "anthropic",
    "/api/chat": "ollama",
}


@dataclass(frozen=True)
class Call:
    """A call of a tool. Text in `arguments` is sent as it is, where the protocol allows."""

    name: str
    arguments: dict | str = field(default_factory=dict)


@dataclass(frozen=True)
class Answer:
    content: object = ""  # Text, a dict, a Call or a list of them.
    delay: float = 0
    cut_off: bool = False  # The output limit was reached.
    refused: bool = False
    input_tokens: int | None = None  # Unset: a token for every four characters.
    output_tokens: int | None = None
    cached_tokens: int = 0  # The part of the input that came from the provider's cache.
    extra: dict = field(default_factory=dict)  # More fields of the message, or one more block.


@dataclass(frozen=True)
class Failure:
    status: int = 500  # With 200, the error is in the body alone.
    message: str = "The scripted model failed."
    headers: dict = field(default_factory=dict)
    delay: float = 0
    hang_up: bool = False  # Close the connection halfway through the body.
    body: object = None  # Text or JSON to send in place of the protocol's error.


@dataclass(frozen=True)
class Request:
    protocol: str
    path: str
    headers: dict  # Names in lower case.
    body: dict
    number: int  # 0 for the server's first.

    @property
    def model(self):
        return self.body["model"]

    @property
    def _turns(self):
        """The messages; the items of the Responses API are given the same shape."""
        return self.body.get("messages") or [
            {"role": "tool", "content": item["output"]} if "output" in item else item
            for item in self.body["input"]
            if "role" in item or "output" in item
        ]

    @property
    def system(self):
        given = [_text(m["content"]) for m in self._turns if m["role"] == "system"]
        return "\n".join(given) or _text(self.body.get("system"))

    @property
    def messages(self):
        """The text of each message after the system's, tool results included."""
        return [_text(m.get("content")) for m in self._turns if m["role"] != "system"]

    @property
    def text(self):
        return "\n\n".join([self.system, *self.messages])

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", ())]

    @property
    def may_call_tools(self):
        return bool(self.tools) and self.body.get("tool_choice") not in ("none", {"type": "none"})

    @property
    def tool_results(self):
        results = []
        for message in self._turns:
            content = message.get("content")
            if message["role"] == "tool":
                results.append(_text(content))
            elif isinstance(content, list):
                results += [_text(b["content"]) for b in content if b["type"] == "tool_result"]
        return results

    @property
    def schema(self):
        """The JSON Schema that the answer is held to, or else the one that it is shown."""
        body = self.body
        found = (
            body.get("response_format", {}).get("json_schema", {}).get("schema")
            or body.get("output_config", {}).get("format", {}).get("schema")
            or body.get("text", {}).get("format", {}).get("schema")
            or body.get("format")
        )
        _, mark, shown = self.system.rpartition("in this schema:\n")
        return found if isinstance(found, dict) else json.loads(shown) if mark else None

    @property
    def max_output(self):
        given = self.body | self.body.get("options", {})
        names = ("max_completion_tokens", "max_output_tokens", "max_tokens", "num_predict")
        return next((given[name] for name in names if name in given), None)


def in_turn(*outcomes):
    """A script that gives these outcomes in order, and then the last one for ever."""
    return lambda request: outcomes[min(request.number, len(outcomes) - 1)]


class ModelServer:
    """`url` is the base URL for OpenAI; `root`, without /v1, is that of Anthropic and Ollama."""

    def __init__(self, script, models=("test",)):
        self.script = script
        self.models = models  # What the server says that it has.
        self.requests = []  # Chat requests only.
        self._errors = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.root = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.root}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()
        if self._errors:
            raise self._errors[0]

    def _respond(self, protocol, path, headers, body):
        with self._lock:
            request = Request(protocol, path, headers, body, len(self.requests))
            self.requests.append(request)
        try:
            outcome = _broken_rule(request) or self.script(request)
        except Exception as error:  # noqa: BLE001 - raised again when the test leaves the server
            self._errors.append(error)
            outcome = Failure(400, f"The script raised {error!r}")
        outcome = outcome if isinstance(outcome, Answer | Failure) else Answer(outcome)
        self._closing.wait(outcome.delay)
        return request, outcome


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        names = self.server.owner.models
        if self.path.endswith("/api/tags"):
            self.send(200, {"models": [{"name": name, "model": name} for name in names]})
        else:
            self.send(200, {"object": "list", "data": [{"id": name} for name in names]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = self.path.partition("?")[0]
        protocol = next((name for end, name in PROTOCOLS.items() if route.endswith(end)), None)
        if not protocol:
            self.send(404, "404 page not found")
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request, outcome = self.server.owner._respond(protocol, self.path, headers, body)
        if isinstance(outcome, Failure):
            error = _error(protocol, outcome) if outcome.body is None else outcome.body
            self.send(outcome.status, error, outcome.headers, outcome.hang_up)
        else:
            self.send(200, _reply(request, outcome))

    def send(self, status, body, headers=None, hang_up=False):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.close_connection = hang_up
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if hang_up else data)

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # The client gave up waiting.
            self.close_connection = True

    def log_message(self, *_):
        pass


def _text(content):
    if isinstance(content, list):
        return "\n".join(_text(block.get("text") or block.get("content")) for block in content)
    return content or ""


def _broken_rule(request):
    """The refusal that the real service gives to a request of the wrong shape."""
    if request.protocol != "anthropic":
        return None
    body = request.body
    blocks = [b for m in body["messages"] if isinstance(m["content"], list) for b in m["content"]]
    asked = {block["id"] for block in blocks if block["type"] == "tool_use"}
    answered = {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}
    broken = {
        "anthropic-version: header is required": "anthropic-version" not in request.headers,
        "max_tokens: Field required": "max_tokens" not in body,
        "`temperature` is deprecated for this model.": "temperature" in body,
        "At most 4 blocks may have cache_control": json.dumps(body).count('"cache_control"') > 4,
        "text content blocks must be non-empty": any(b.get("text") == "" for b in blocks),
        "Each tool_use needs a tool_result": asked != answered,
    }
    return next((Failure(400, message) for message, wrong in broken.items() if wrong), None)


def _error(protocol, failure):
    if protocol == "ollama":
        return {"error": failure.message}
    if protocol != "anthropic":
        return {"error": {"message": failure.message, "code": failure.status}}
    kind = {429: "rate_limit_error", 529: "overloaded_error"}.get(failure.status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": failure.message}}


def _reply(request, answer):
    content = [answer.content] if isinstance(answer.content, Call) else answer.content
    listed = content if isinstance(content, list) else []
    calls = {f"call_{request.number}_{index}": call for index, call in enumerate(listed)}
    text = "" if calls else content if isinstance(content, str) else json.dumps(content)
    sent = len(request.text) // 4 + 1 if answer.input_tokens is None else answer.input_tokens
    received = len(text) // 4 + 1 if answer.output_tokens is None else answer.output_tokens
    build = {"openai": _openai, "responses": _responses, "anthropic": _anthropic, "ollama": _ollama}
    return {"model": request.model} | build[request.protocol](answer, text, calls, sent, received)


def _openai(answer, text, calls, sent, received):
    message = {"role": "assistant", "content": text or None} | answer.extra
    for call_id, call in calls.items():
        raw = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        function = {"name": call.name, "arguments": raw}
        message.setdefault("tool_calls", []).append(
            {"id": call_id, "type": "function", "function": function}
        )
    if answer.refused:
        message |= {"content": None, "refusal": text or "I cannot help with that."}
    reason = "length" if answer.cut_off else "tool_calls" if calls else "stop"
    return {
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": sent,
            "completion_tokens": received,
            "total_tokens": sent + received,
            "prompt_tokens_details": {"cached_tokens": answer.cached_tokens},
        },
    }


def _responses(answer, text, calls, sent, received):
    items = [answer.extra] if answer.extra else []
    if text or answer.refused:
        refusal = {"type": "refusal", "refusal": text}
        part = refusal if answer.refused else {"type": "output_text", "text": text}
        items.append({"type": "message", "role": "assistant", "content": [part]})
    for call_id, call in calls.items():
        named = {"name": call.name, "arguments": json.dumps(call.arguments)}
        items.append({"type": "function_call", "call_id": call_id} | named)
    return {
        "object": "response",
        "status": "incomplete" if answer.cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if answer.cut_off else None,
        "error": None,
        "output": items,
        "usage": {
            "input_tokens": sent,
            "output_tokens": received,
            "input_tokens_details": {"cached_tokens": answer.cached_tokens},
        },
    }


def _anthropic(answer, text, calls, sent, received):
    blocks = [answer.extra] if answer.extra else []
    blocks += [{"type": "text", "text": text}] if text else []
    for call_id, call in calls.items():
        blocks.append(
            {"type": "tool_use", "id": call_id, "name": call.name, "input": call.arguments}
        )
    reason = "max_tokens" if answer.cut_off else "tool_use" if calls else "end_turn"
    return {
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": "refusal" if answer.refused else reason,
        "usage": {
            "input_tokens": sent - answer.cached_tokens,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": answer.cached_tokens,
            "output_tokens": received,
        },
    }


def _ollama(answer, text, calls, sent, received):
    message = {"role": "assistant", "content": text} | answer.extra
    if calls:
        message["tool_calls"] = [
            {"function": {"name": call.name, "arguments": call.arguments}}
            for call in calls.values()
        ]
    return {
        "message": message,
        "done": True,
        "done_reason": "length" if answer.cut_off else "stop",
        "prompt_eval_count": sent,
        "eval_count": received,
    }
