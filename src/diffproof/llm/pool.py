"""The models of one review: the cache first, then each model of a role in turn."""

import functools
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Self, TypeVar

from diffproof.core.chat import Message, ModelInfo, Prompt, Role, estimate_tokens
from diffproof.core.errors import BudgetError, ModelError
from diffproof.core.events import Emit, Event
from diffproof.core.model_settings import RoleSettings
from diffproof.core.redaction import redact
from diffproof.core.review import Usage
from diffproof.core.settings import Settings
from diffproof.llm.answers import Answer, answer_keys, redacted_prompt, storable
from diffproof.llm.breaker import Breakers
from diffproof.llm.budget import Budget
from diffproof.llm.endpoints import Keys, chains, obstacle
from diffproof.llm.ledger import FileLedger, Ledger
from diffproof.llm.model import FRAMING_TOKENS, Model, Shared
from diffproof.llm.prices import MICROS, configured_price
from diffproof.llm.repair import usable_answer
from diffproof.llm.tally import Tally
from diffproof.llm.transport import Transport
from diffproof.workspace.cache import Cache
from diffproof.workspace.folders import data_folder

T = TypeVar("T")

HEAD_START_SECONDS = 4  # About how long a provider takes to read a prompt and cache it.
SMALLEST_CACHED = 1024  # Tokens. Providers cache nothing shorter.


class ModelPool:
    """Implements `core.chat.Models`. `keys` holds the variables that providers are set up from."""

    def __init__(
        self,
        settings: Settings,
        cache: Cache,
        emit: Emit,
        ledger: Ledger | None = None,
        keys: Keys | None = None,
        breakers: Breakers | None = None,
    ) -> None:
        self._cache = cache
        self._shared = Shared(
            settings=settings,
            keys=os.environ if keys is None else keys,
            emit=emit,
            budget=Budget(settings, ledger or FileLedger(data_folder() / "spend.sqlite")),
            tally=Tally(),
            breakers=breakers or Breakers(),
            transport=Transport(),
            slots=threading.Semaphore(settings.concurrency),
        )
        self._chains = chains(settings, self._shared.keys)
        endpoints = [endpoint for chain in self._chains.values() for endpoint in chain]
        for endpoint in endpoints:
            configured_price(endpoint)
        self._models = {endpoint.name: Model(endpoint, self._shared) for endpoint in endpoints}
        self._prefixes: dict[object, threading.Event] = {}
        self._redact = functools.cache(redact)  # Lenses and turns repeat most of a prompt.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._shared.transport.close()

    def warm(self) -> None:
        """Do the slow part of a first call, for a caller with time to spare. Sends nothing."""
        with suppress(ModelError):
            model = self._usable("finder")[0]
            model.info()
            if model.endpoint.url:
                self._shared.transport.client(model.endpoint)

    def info(self, role: Role) -> ModelInfo:
        return self._usable(role)[0].info()

    def estimate(self, role: Role, prompt_tokens: int) -> float | None:
        model = self._usable(role)[0]
        sent = prompt_tokens * 7 // 2 + FRAMING_TOKENS  # Back to bytes, as a call reserves them.
        return model.facts.most(sent, model.max_output) / MICROS if model.facts.priced else None

    def usage(self) -> Usage:
        return self._shared.tally.usage()

    def ask(self, prompt: Prompt, read: Callable[[Message], T]) -> T:
        models = self._usable(prompt.role)
        prompt = redacted_prompt(prompt, self._redact)
        effort = self._shared.settings.roles.get(prompt.role, RoleSettings()).effort
        for model in models:
            found = (
                self._cache.get(k, Answer) for k in answer_keys(model.endpoint, effort, prompt)
            )
            if answer := next(filter(None, found), None):
                with suppress(ValueError):
                    result = read(answer.message)
                    model.record(prompt, cache_hits=1)
                    if answer.lacks_tools:
                        model.lacks |= {"tools"}
                    return result

        passed_over = obstacle(self._chains[prompt.role][0], self._shared.settings)
        errors = [passed_over] if passed_over else []
        for model in models:
            if errors:
                detail = f"{errors[-1].problem} Falling back to {model.endpoint.name}."
                self._shared.emit(Event("note", prompt.stage, detail))
            try:
                with self._after_first(model, prompt):
                    answer, result = usable_answer(model, prompt, effort, read)
            except BudgetError as error:
                raise _joined(BudgetError, [*errors, error], error.remedy) from None
            except ModelError as error:
                errors.append(error)
            else:
                kept = storable(answer, bool(prompt.tools) and "tools" in model.lacks)
                keys = answer_keys(model.endpoint, effort, prompt)
                for key in keys if prompt.gist and prompt.gist.holds(kept.message) else keys[:1]:
                    self._cache.put(key, kept)
                return result
        raise _joined(ModelError, errors, errors[0].remedy)

    def _usable(self, role: Role) -> list[Model]:
        if role not in self._chains and role == "local":
            raise ModelError(
                "No model is set for the `local` role.",
                "Run `diffproof config set roles.local.model ollama:NAME`.",
            )
        if role not in self._chains:
            raise ModelError(
                "No model is set.",
                "Pass --model PROVIDER:NAME, or run `diffproof config set model PROVIDER:NAME`.",
            )
        obstacles = {e.name: obstacle(e, self._shared.settings) for e in self._chains[role]}
        if usable := [self._models[name] for name, error in obstacles.items() if not error]:
            return usable
        raise next(error for error in obstacles.values() if error)

    @contextmanager
    def _after_first(self, model: Model, prompt: Prompt) -> Iterator[None]:
        """Calls that start together all miss the provider's cache, so one gets a head start."""
        prefix = (prompt.system, *(message.text for message in prompt.messages[: prompt.shared]))
        cheaper = any(rates.cache_read < rates.input for rates in model.facts.tiers)
        own = threading.Event()
        if cheaper and prompt.shared and sum(map(estimate_tokens, prefix)) >= SMALLEST_CACHED:
            first = self._prefixes.setdefault((model.endpoint.name, prefix), own)
            if first is not own:
                first.wait(HEAD_START_SECONDS)
                first.set()
        try:
            yield
        finally:
            own.set()


def _joined(kind: type[ModelError], errors: list[ModelError], remedy: str) -> ModelError:
    return kind(" ".join(error.problem for error in errors), remedy)
