"""Model pools and prompts, for tests of the provider layer."""

import json

import msgspec

from diffproof.core.chat import Message, Prompt, Tool
from diffproof.core.events import discard
from diffproof.core.settings import Settings
from diffproof.llm.pool import ModelPool
from diffproof.workspace.cache import Cache

# One model for each protocol.
MODELS = ("openai:test", "azure:test", "anthropic:test", "ollama:test")
KEYS = {"AZURE_OPENAI_API_KEY": "azure-key"}
GOOD = {"ok": True}
SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}
READ = Tool("read", "Read a file.", {"type": "object", "properties": {"path": {"type": "string"}}})


def settings_for(server, model="openai:test", facts=None, **settings):
    """`facts` are those of the main model."""
    models = settings.pop("models", {}) | ({model: facts} if facts else {})
    given = {"model": model, "base_url": server and server.url, "models": models}
    return msgspec.convert(given | settings, Settings)


def open_pool(server, model="openai:test", *, keys=KEYS, emit=discard, breakers=None, **settings):
    chosen = settings_for(server, model, **settings)
    return ModelPool(chosen, Cache(None, chosen), emit, keys=keys, breakers=breakers)


def prompt(text="Review this.", **fields):
    usual = {"role": "finder", "stage": "find", "lens": "general", "system": "You review code."}
    return Prompt(**usual | {"messages": (Message("user", text),), "schema": SCHEMA} | fields)


def ask(pool, text="Review this.", **fields):
    return pool.ask(prompt(text, **fields), lambda reply: json.loads(reply.text))


def converse(pool, result="contents"):
    """Answer the model's calls of a tool until it gives its final answer."""
    messages = [Message("user", "Review this.")]
    while True:
        reply = pool.ask(prompt(messages=tuple(messages), tools=(READ,)), lambda reply: reply)
        if not reply.tool_calls:
            return json.loads(reply.text)
        messages += [reply, *(Message("tool", result, tool_call_id=c.id) for c in reply.tool_calls)]
