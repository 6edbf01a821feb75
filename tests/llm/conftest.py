from contextlib import ExitStack

import pytest

from diffproof.llm import model
from support.model_server import ModelServer, in_turn
from support.pools import open_pool


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(model, "BACKOFF_SECONDS", (0, 0))


@pytest.fixture
def serve():
    """A server for a script, or for outcomes to give in turn."""
    with ExitStack() as stack:
        yield lambda first, *rest: stack.enter_context(
            ModelServer(first if callable(first) else in_turn(first, *rest))
        )


@pytest.fixture
def pool():
    with ExitStack() as stack:
        yield lambda *args, **settings: stack.enter_context(open_pool(*args, **settings))
