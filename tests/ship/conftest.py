import pytest

from support.github.fixtures import github, shop  # noqa: F401
from support.model_server import ModelServer
from support.shipping import Desk


@pytest.fixture
def signed_in(github, monkeypatch):  # noqa: F811
    monkeypatch.setenv("GITHUB_TOKEN", github.token())
    monkeypatch.setenv("DIFFPROOF_SHIP_POLL", "0.001")
    monkeypatch.setenv("DIFFPROOF_SHIP_TIMEOUT", "60")
    return github


@pytest.fixture
def desk(signed_in, shop, tmp_path):  # noqa: F811
    return Desk(shop, tmp_path / "clone")


@pytest.fixture
def model(monkeypatch):
    """It diagnoses with `model.diagnosis`. Reviews stay quick."""

    def script(request):
        if "A check failed" in request.system:
            usual = {"cause": "The rate is wrong.", "remedy": "patch", "confidence": 0.9}
            return usual | server.diagnosis
        if "Describe a pull request" in request.system:
            return {"sections": [{"heading": "Risks", "text": "Prices rise, @everyone."}]}
        return "Charge tax on prices"

    with ModelServer(script) as server:
        server.diagnosis = {"edits": [{"path": "shop/tax.py", "old": "20", "new": "21"}]}
        monkeypatch.setenv("DIFFPROOF_MODEL", "openai:test")
        monkeypatch.setenv("DIFFPROOF_BASE_URL", server.url)
        monkeypatch.setenv("DIFFPROOF_MODE", "quick")
        yield server
