"""Text as vectors, from a model on this machine or at a provider."""

import os
import time
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cached_property
from importlib.util import find_spec
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from diffproof.core.errors import BudgetError, ModelError, UsageError, needs_extra
from diffproof.core.json_answer import decode
from diffproof.core.model_settings import RoleSettings
from diffproof.core.redaction import redact
from diffproof.core.settings import Settings
from diffproof.llm.budget import PRICE_ASSUMED, Budget, Need
from diffproof.llm.endpoints import Endpoint, chains, obstacle
from diffproof.llm.faults import fault
from diffproof.llm.ledger import FileLedger, Ledger
from diffproof.llm.prices import MICROS, Facts, Rates, facts
from diffproof.llm.transport import Transport
from diffproof.llm.wire import Count, Fault
from diffproof.workspace.folders import data_folder

EXTRA = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
ROUTES = {"chat": "/embeddings", "responses": "/embeddings", "ollama": "/v1/embeddings"}
MAX_CHARACTERS = 2000
FRAMING_TOKENS = 8  # What a provider adds to each text.
PAUSES = (1, 4, 15)  # Seconds before each further attempt.
LONGEST_PAUSE = 60


class Embedder(Protocol):
    name: str  # Embeddings made under two names cannot be compared.

    @property
    def free(self) -> bool: ...

    def fetch(self) -> None:
        """Download what is missing. Nothing else does."""

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """Unit vectors of little-endian 32-bit floats. Raises ModelError."""


def embedder(
    settings: Settings, keys: Mapping[str, str] | None = None, ledger: Ledger | None = None
) -> Embedder | None:
    """The one that the settings ask for, with the caps of one review. Nothing is loaded yet."""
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
    budget = Budget(settings, ledger or FileLedger(data_folder() / "spend.sqlite"))
    return ProviderEmbedder(named, settings, os.environ if keys is None else keys, budget)


class _Item(Struct):
    embedding: list[float]
    index: int = 0


class _Usage(Struct):
    prompt_tokens: Count | None = None


class _Answer(Struct):
    data: list[_Item]
    usage: _Usage | None = None


class ProviderEmbedder:
    """Any server with OpenAI's embeddings route."""

    def __init__(
        self, named: str, settings: Settings, keys: Mapping[str, str], budget: Budget
    ) -> None:
        # As a role's model, it gets its address and its key by the rules for every other model.
        alone = replace(settings, roles={"finder": RoleSettings(model=named)}, fallback_models=())
        self._endpoint = endpoint = chains(alone, keys)["finder"][0]
        if endpoint.wire not in ROUTES or not named.partition(":")[2].strip():
            raise UsageError(
                f"'{named}' is not an embedding model.",
                "Set `embedding_model` to local, none or, say, ollama:nomic-embed-text.",
            )
        self.name = f"{endpoint.name} at {endpoint.host}"
        self._settings, self._budget = settings, budget

    @cached_property
    def _facts(self) -> Facts:
        known = facts(self._endpoint)
        return known if known.priced else _published(self._endpoint) or known

    @property
    def free(self) -> bool:
        own = self._endpoint.self_hosted or self._endpoint.on_this_machine
        return own and not self._facts.most(1, 0)  # It may be a gateway to one that charges.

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
        if self.free:
            return self._exchange(texts)[0]
        tokens = sum(map(_most_tokens, texts))
        try:
            grant = self._budget.reserve(Need(facts=self._facts, sent=tokens, wanted=0, least=0))
        except BudgetError as error:
            remedy = "Raise that cap, or index again later: what was embedded is kept."
            assumed = PRICE_ASSUMED if self._facts.assumed else ""
            raise BudgetError(error.problem, remedy + assumed) from None
        try:
            vectors, billed = self._exchange(texts)
            tokens = billed or tokens
            return vectors
        except Fault as failure:
            tokens = 0 if failure.billed == "no" else tokens
            raise
        finally:
            self._budget.settle(grant, tokens, self._facts.most(tokens, 0))

    def _exchange(self, texts: list[str]) -> tuple[list[bytes], int | None]:
        """With the tokens that were billed, if the server says."""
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
            answer = decode(response.data, _Answer)
            vectors = numpy.array([i.embedding for i in sorted(answer.data, key=lambda i: i.index)])
        except ValueError:
            raise unusable from None
        if len(vectors) != len(texts) or not vectors.any(axis=1).all():
            raise unusable
        units = [(v / numpy.linalg.norm(v)).astype("<f4").tobytes() for v in vectors]
        return units, answer.usage.prompt_tokens if answer.usage else None


def _most_tokens(text: str) -> int:
    forms = (text, unicodedata.normalize("NFKC", text))
    return max(len(form.encode()) for form in forms) + FRAMING_TOKENS


def _published(endpoint: Endpoint) -> Facts | None:
    """An embedding model is listed with no price for output, which `facts` takes for no price."""
    if endpoint.wire == "ollama":
        return None
    from genai_prices import Usage, calc_price

    try:
        price = calc_price(
            Usage(input_tokens=MICROS), endpoint.model, provider_id=endpoint.provider
        )
    except LookupError:
        return None
    rate = float(price.total_price)
    return Facts(tiers=(Rates(rate, 0, rate, rate),)) if rate else None
