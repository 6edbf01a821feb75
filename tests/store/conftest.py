from contextlib import closing

import pytest

from diffproof.app.learning.memory import Memory
from diffproof.store.access import URL_VARIABLE, Store
from diffproof.store.records import Project
from support.postgres import postgres, postgres_url  # noqa: F401


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, monkeypatch):
    """The user's store, on each database in turn. Commands that the test runs use it too."""
    if request.param == "postgresql":
        monkeypatch.setenv(URL_VARIABLE, request.getfixturevalue("postgres_url"))
    with closing(Store.local()) as opened:
        yield opened


@pytest.fixture
def memory(store):
    return Memory(store, Project.on_github("acme/shop"))
