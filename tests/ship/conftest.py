import subprocess
import sys

import pytest

from support.github.fixtures import github, shop  # noqa: F401
from support.model_server import ModelServer
from support.shipping import Desk

# The command, killed as it reports a step. A signal from outside could come a step late.
DOOMED = """
import os, sys
from diffproof.cli import main, shipping
step = sys.argv.pop(1)
shipping.say = lambda text, **_: text.startswith(step) and os.kill(os.getpid(), 9)
main.main()
"""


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
def killed(desk):
    def run(step, *args):
        argv = [sys.executable, "-c", DOOMED, step, *args]
        done = subprocess.run(argv, cwd=desk.root, capture_output=True, check=False)
        assert done.returncode == -9, (step, done.stdout, done.stderr)

    return run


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
