"""Whether each configured model can be reached, at no cost in tokens."""

import os
from contextlib import closing

from msgspec import Struct

from diffproof.core.errors import ModelError
from diffproof.core.json_answer import decode
from diffproof.core.settings import Settings
from diffproof.core.wording import some
from diffproof.llm import agents
from diffproof.llm.endpoints import Endpoint, Keys, chains, obstacle
from diffproof.llm.faults import fault
from diffproof.llm.transport import Transport
from diffproof.workspace import threads

TIMEOUT_SECONDS = 5
LISTS = {"ollama": "/api/tags", "anthropic": "/v1/models"}


class Probe(Struct, frozen=True):
    name: str
    reachable: bool
    detail: str
    remedy: str = ""


class _Entry(Struct):
    id: str = ""
    name: str = ""


class _Listing(Struct):
    data: list[_Entry] | None = None
    models: list[_Entry] | None = None  # Ollama's.


def probe(settings: Settings, keys: Keys | None = None) -> list[Probe]:
    """One result for each model that a role would use, fallbacks included."""
    variables = os.environ if keys is None else keys
    endpoints = {e.name: e for chain in chains(settings, variables).values() for e in chain}

    def check(endpoint: Endpoint) -> Probe:
        try:
            if error := obstacle(endpoint, settings):
                raise error
            if endpoint.wire == "agent":
                return Probe(
                    endpoint.name, True, f"Installed at {agents.locate(endpoint, variables)}."
                )
            return Probe(endpoint.name, True, _reach(endpoint))
        except ModelError as error:
            return Probe(endpoint.name, False, error.problem, error.remedy)

    return threads.each(check, endpoints.values())


def _reach(endpoint: Endpoint) -> str:
    # OpenRouter lists its models for anyone, so that would not test the key.
    route = "/key" if endpoint.provider == "openrouter" else LISTS.get(endpoint.wire, "/models")
    with closing(Transport()) as transport:
        response = transport.send(endpoint, route, None, TIMEOUT_SECONDS)
    answers = f"{endpoint.host} answers"
    if response.status in (404, 405, 501) and endpoint.wire == "chat":
        return f"{answers}, but lists no models, so the name and the key were not checked."
    if error := fault(endpoint, response):
        raise error
    if endpoint.provider == "openrouter":
        return f"{answers}."
    try:
        listing = decode(response.data, _Listing)
    except ValueError:
        raise ModelError(f"{answers}, but not as a model server.", "Check the base URL.") from None
    listed = [entry.id or entry.name for entry in listing.data or listing.models or ()]
    spellings = {endpoint.model, f"{endpoint.model}:latest", f"models/{endpoint.model}"}
    if not endpoint.model or spellings & set(listed):
        return f"{answers}."
    if endpoint.wire == "ollama" and not endpoint.relayed:
        raise ModelError(
            f"{answers}, but has no model {endpoint.model}.", f"Run `ollama pull {endpoint.model}`."
        )
    # Aliases and deployments are not always listed.
    return f"{answers}, but does not list {endpoint.model}. It lists: {some(listed) or 'nothing'}."
