"""The models of a review. Their code is loaded only when one is wanted."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from diffproof.app.options import Options
from diffproof.core.chat import Models
from diffproof.core.events import Emit, discard
from diffproof.core.settings import Settings
from diffproof.workspace import threads
from diffproof.workspace.cache import Cache

if TYPE_CHECKING:
    from diffproof.llm.breaker import Breakers

NO_MODEL = (
    "No model is set, so only the built-in checks ran. "
    "Add one with `diffproof config set model PROVIDER:NAME`."
)


def model_name(settings: Settings) -> str | None:
    finder = settings.roles.get("finder")
    return (finder and finder.model) or settings.model


def mode_of(settings: Settings) -> str:
    return settings.mode or ("verified" if model_name(settings) else "quick")


@contextmanager
def open_models(settings: Settings, cache: Cache, options: Options, emit: Emit) -> Iterator[Models]:
    from diffproof.llm.pool import ModelPool

    breakers = shared_breakers() if options.interface == "server" else None
    with ModelPool(settings, cache, emit, options.ledger, options.keys, breakers) as pool:
        threads.start(pool.warm)
        yield pool


@functools.cache
def shared_breakers() -> "Breakers":
    """A server's reviews learn from each other which models are down."""
    from diffproof.llm.breaker import Breakers

    return Breakers()


def check_models(settings: Settings) -> None:
    """Raises UsageError for a model or a server that is wrongly named."""
    from diffproof.llm.pool import ModelPool

    with ModelPool(settings, Cache(None, settings), discard):
        pass
