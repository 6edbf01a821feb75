"""What a server's refusal means, and what cures it."""

import re
from typing import Any

from diffproof.core.json_answer import decode
from diffproof.core.redaction import PLACEHOLDER, redact
from diffproof.core.retry_after import retry_after
from diffproof.llm.endpoints import Endpoint
from diffproof.llm.transport import Response
from diffproof.llm.wire import Fault, Feature, Json, as_text

MAX_READ = 20_000  # Characters of an error: enough that no secret in its start is cut in two.
OVERFLOW = r"context[ _](length|size|window)|prompt is too long|input token count|too many tokens"
NO_CREDIT = r"insufficient_quota|spend_limit|credit balance|api usage limits"
FORMAT = (
    r"response_format|json_schema|json_object|schema|grammar|guided|structured.output|\bformat\b"
)
# A feature, the sign in a request that it was used, and the words of a server that lacks it.
FEATURES: tuple[tuple[Feature, str, str], ...] = (
    ("max_tokens", r'"max_tokens":', r"max_completion_tokens.{0,9} instead"),
    (
        "cache_marks",
        r'"(cache_control|prompt_cache_breakpoint)":',
        r"cache_control|prompt_cache_breakpoint",
    ),
    (
        "tools",
        r'"tools":\[',
        r"(support\w*|unknown|unrecognized|extra)\b.{0,50}\b(tools?|function.call\w*)\b"
        r"|\b(tools?|tool_choice|function.call\w*)\b.{0,80}(support|require|enabled|permitted)",
    ),
    (
        "signed_reasoning",
        r'"(signature|include|reasoning_content|reasoning_details)":',
        r"signature|thinking.{0,3}block|encrypted.content|reasoning_(content|details)",
    ),
    (
        "effort",
        r'"(reasoning_effort|effort|think)":',
        r"effort|\bthink(ing)?\b.{0,30}support|support.{0,30}think",
    ),
    ("json_schema", r'"json_schema"|"format":\{"type":"object"', FORMAT),
    ("json_object", r'"json_object"|"format":"json"', FORMAT),
)


def fault(endpoint: Endpoint, response: Response, request: Json | None = None) -> Fault | None:
    """The failure that a response reports, in its status or in its body."""
    error = _error(response.data)
    status = response.status
    if status == 200 and not error:
        return None
    said = quote(endpoint, _message(error) or response.data[:2000].decode(errors="replace"))
    problem = f"{endpoint.name} answered {'an error' if status == 200 else status}: {said}"
    words = f"{said} {as_text(error)[:2000]}".lower()
    if status != 429 and re.search(OVERFLOW, words):
        remedy = f'Set `window` under [models."{endpoint.name}"] to what the server really holds.'
        return Fault(problem, remedy, billed="in full" if status == 200 else "no")
    if status == 402 or re.search(NO_CREDIT, words):
        return Fault(problem, "Add credit, or raise the limit at the provider.", outage=True)
    if status in (400, 404, 422, 500, 501) and request:
        sent = as_text(request)
        for feature, used, lacking in FEATURES:
            if re.search(lacking, words) and re.search(used, sent):
                return Fault(problem, lacks=feature)
    if status in (200, 408, 409, 429) or status >= 500:
        wait = retry_after(response.headers)
        return Fault(
            problem,
            "Try again later, or add `fallback_models`.",
            transient=True,
            billed="no" if status in (409, 429, 503, 529) else "until it failed",
            wait=wait,
            outage=status != 429 or wait is None,
        )
    return Fault(problem, _remedy(endpoint, status, words))


def quote(endpoint: Endpoint, text: str) -> str:
    """A server's words, short, on one line and without the key, which some servers repeat."""
    if len(endpoint.key) >= 6:
        text = text.replace(endpoint.key, PLACEHOLDER)
    line = "".join(filter(str.isprintable, " ".join(redact(text[:MAX_READ]).split())[:300]))
    return f"{line.rstrip('.') or 'no reason given'}."


def _remedy(endpoint: Endpoint, status: int, words: str) -> str:
    if status in (401, 403):
        return f"It needs a valid key. {endpoint.key_remedy}"
    if status == 404 and endpoint.wire == "ollama":
        return f"Run `ollama pull {endpoint.model}`."
    if status == 410:
        return "The model was retired: name another."
    if status in (404, 405):
        return "Check the model's name and the base URL, which often ends in /v1."
    if 300 <= status < 400:
        return "Redirects are not followed: set the base URL to the final address."
    if re.search(r"max_\w*tokens", words):
        return f'Set `max_output_tokens` under [models."{endpoint.name}"] to what the model allows.'
    return f'Check the settings under [models."{endpoint.name}"].'


def _error(data: bytes) -> Any:
    try:
        body = decode(data, object)
    except ValueError:
        return None
    if isinstance(body, list) and body:  # Google wraps its errors in a list.
        body = body[0]
    if not isinstance(body, dict):
        return None
    choices = body.get("choices")
    first = choices[0] if isinstance(choices, list) and choices else None
    if isinstance(first, dict) and (first.get("error") or first.get("finish_reason") == "error"):
        return first.get("error") or "generation failed"
    return body.get("error")


def _message(error: Any) -> str:
    return str((error.get("message") if isinstance(error, dict) else error) or "")
