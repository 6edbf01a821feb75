from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from diffproof.server.application import create_app
from diffproof.server.service import open_service
from diffproof.server.settings import from_environment
from support.github.fixtures import github, shop  # noqa: F401
from support.github.routes.apps import app_of
from support.postgres import postgres, postgres_url  # noqa: F401
from support.serving import API_KEY, Deployment, app_variables


@pytest.fixture
def site(tmp_path, github, shop):  # noqa: F811
    """Real processes, not yet started. The App is installed on the shop."""
    app_of(github).install(shop)
    with Deployment(tmp_path, github) as deployment:
        yield deployment


@pytest.fixture
def open_app(github, tmp_path, monkeypatch):  # noqa: F811
    """Opens the application in this process, with no worker. It gives an admin's client."""
    monkeypatch.setenv("DIFFPROOF_OFFLINE", "1")
    with ExitStack() as stack:

        def opened(**variables):
            usual = app_variables(github) | {
                "DIFFPROOF_API_KEYS": API_KEY,
                "SERVER_URL": "http://testserver",
                "ENCRYPTION_KEY": "ab" * 32,
                "DATABASE_URL": f"sqlite:///{tmp_path}/app.sqlite",
            }
            service = stack.enter_context(open_service(from_environment(usual | variables)))
            client = TestClient(create_app(service), headers={"X-API-Key": API_KEY})
            client.service = service
            return stack.enter_context(client)

        yield opened


@pytest.fixture(params=["sqlite", "postgresql"])
def admin(request, open_app):
    if request.param == "sqlite":
        return open_app()
    return open_app(DATABASE_URL=request.getfixturevalue("postgres_url"))
