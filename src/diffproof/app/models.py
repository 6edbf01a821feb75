"""The models of a review. Their code is loaded only when one is wanted."""

from collections.abc import Iterator
from contextlib import contextmanager

from diffproof.app.options import Options
from diffproof.core.chat import Models
from diffproof.core.events import Emit, discard
from diffproof.core.settings import Settings
from diffproof.workspace import threads
from diffproof.workspace.cache import Cache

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

    with ModelPool(settings, cache, emit, ledger=options.ledger, keys=options.keys) as pool:
        threads.start(pool.warm)
        yield pool


def check_models(settings: Settings) -> None:
    """Raises UsageError for a model or a server that is wrongly named."""
    from diffproof.llm.pool import ModelPool

    with ModelPool(settings, Cache(None, settings), discard):
        pass
