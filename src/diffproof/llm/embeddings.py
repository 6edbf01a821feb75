"""Text as vectors, from a model on this machine or at a provider."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from importlib.util import find_spec
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from diffproof.core.errors import ModelError, UsageError, needs_extra
from diffproof.core.json_answer import decode
from diffproof.core.model_settings import RoleSettings
from diffproof.core.redaction import redact
from diffproof.core.settings import Settings
from diffproof.llm.endpoints import chains, obstacle
from diffproof.llm.faults import fault
from diffproof.llm.transport import Transport
from diffproof.llm.wire import Fault

EXTRA = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
ROUTES = {"chat": "/embeddings", "responses": "/embeddings", "ollama": "/v1/embeddings"}
MAX_CHARACTERS = 2000
PAUSES = (1, 4, 15)  # Seconds before each further attempt.
LONGEST_PAUSE = 60


class Embedder(Protocol):
    name: str  # Embeddings made under two names cannot be compared.
    free: bool

    def fetch(self) -> None:
        """Download what is missing. Nothing else does."""

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """Unit vectors of little-endian 32-bit floats. Raises ModelError."""


def embedder(settings: Settings, keys: Mapping[str, str] | None = None) -> Embedder | None:
    """The one that the settings ask for. Nothing is loaded yet."""
    named = (settings.embedding_model or "").strip()
    installed = all(map(find_spec, EXTRA))
    if named.lower() == "none" or not (named or installed):
        return None
    if not installed:
        raise UsageError(*needs_extra("`embedding_model`", "semantic"))
    provider, _, model = named.partition(":")
    if provider.strip().lower() in ("", "local"):
        from diffproof.llm.local_embeddings import LocalEmbedder

        return LocalEmbedder(model.strip(), settings.offline)
    return ProviderEmbedder(named, settings, os.environ if keys is None else keys)


class _Item(Struct):
    embedding: list[float]
    index: int = 0


class _Answer(Struct):
    data: list[_Item]


class ProviderEmbedder:
    """Any server with OpenAI's embeddings route."""

    def __init__(self, named: str, settings: Settings, keys: Mapping[str, str]) -> None:
        # As a role's model, it gets its address and its key by the rules for every other model.
        alone = replace(settings, roles={"finder": RoleSettings(model=named)}, fallback_models=())
        self._endpoint = endpoint = chains(alone, keys)["finder"][0]
        if endpoint.wire not in ROUTES or not named.partition(":")[2].strip():
            raise UsageError(
                f"'{named}' is not an embedding model.",
                "Set `embedding_model` to local, none or, say, ollama:nomic-embed-text.",
            )
        self.name = f"{endpoint.name} at {endpoint.host}"
        self.free = endpoint.self_hosted or endpoint.on_this_machine
        self._settings = settings

    def fetch(self) -> None:
        """The model is the provider's to fetch."""

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        if refusal := obstacle(self._endpoint, self._settings):
            raise refusal
        sent = [redact(text)[:MAX_CHARACTERS] for text in texts]
        for pause in PAUSES:
            try:
                return self._ask(sent)
            except Fault as failure:
                unreachable = failure.outage and self._endpoint.on_this_machine
                if not failure.transient or unreachable:
                    raise
                time.sleep(min(pause if failure.wait is None else failure.wait, LONGEST_PAUSE))
        return self._ask(sent)

    def _ask(self, texts: list[str]) -> list[bytes]:
        import numpy

        endpoint, seconds = self._endpoint, self._settings.model_timeout
        body = {"model": endpoint.model, "input": texts}
        with closing(Transport()) as transport:
            response = transport.send(endpoint, ROUTES[endpoint.wire], body, seconds)
        if failure := fault(endpoint, response):
            raise failure
        unusable = ModelError(
            f"{endpoint.name} did not answer with one embedding for each text.",
            "Check that it is an embedding model.",
        )
        try:
            items = decode(response.data, _Answer).data
            vectors = numpy.array([i.embedding for i in sorted(items, key=lambda i: i.index)])
        except ValueError:
            raise unusable from None
        if len(vectors) != len(texts) or not vectors.any(axis=1).all():
            raise unusable
        return [(v / numpy.linalg.norm(v)).astype("<f4").tobytes() for v in vectors]
