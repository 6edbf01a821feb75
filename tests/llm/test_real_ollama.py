"""Against a real Ollama with a tiny model, which scripts/ci/ollama.sh installs."""

import os
import signal
import socket
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from diffproof.core.errors import ModelError
from diffproof.llm.probe import probe
from support.pools import READ, ask, settings_for

TOOLS = Path(__file__).parents[2] / ".tools"
SMALL = {"window": 1024, "max_output_tokens": 64}
OVERSIZE = "".join(f"total_{line} = price * {line}\n" for line in range(500))


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    program, recipe = TOOLS / "ollama/bin/ollama", TOOLS / "ollama-model/Modelfile"
    if not recipe.exists():
        pytest.skip("Run scripts/ci/ollama.sh to install Ollama")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    home = tmp_path_factory.mktemp("ollama")
    env = {"HOME": str(home), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    env["OLLAMA_CONTEXT_LENGTH"] = "512"  # For requests that cannot set the window.
    with (home / "log").open("w") as log:
        options = {"env": env, "stdout": log, "stderr": log}
        server = subprocess.Popen([program, "serve"], start_new_session=True, **options)
        try:
            while subprocess.call([program, "list"], **options):
                assert server.poll() is None, (home / "log").read_text()
                time.sleep(0.1)
            subprocess.check_call([program, "create", "tiny", "-f", recipe], **options)
            yield SimpleNamespace(url=f"http://{host}/v1")
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def test_it_answers_in_the_schema_without_the_tools_and_effort_that_it_lacks(ollama, pool):
    models = pool(ollama, "ollama:tiny", facts=SMALL, roles={"finder": {"effort": "low"}})

    assert ask(models, "Is 1 + 1 = 2?", tools=(READ,)) in ({"ok": True}, {"ok": False})

    assert not models.info("finder").tools
    assert 20 < models.usage().input_tokens < 400
    assert probe(settings_for(ollama, "ollama:tiny"), {})[0].reachable


def test_an_oversize_prompt_is_refused(ollama, pool):
    with pytest.raises(ModelError, match="Set `window`"):
        ask(pool(ollama, "ollama:tiny", facts=SMALL), OVERSIZE)


def test_a_prompt_cut_by_the_compatible_api_is_noticed(ollama, pool):
    with pytest.raises(ModelError, match=r"cut the prompt.*--model ollama:tiny"):
        ask(pool(ollama, "openai:tiny", facts=SMALL), OVERSIZE[:1200])


def test_a_model_that_was_not_pulled(ollama, pool):
    with pytest.raises(ModelError, match="ollama pull absent"):
        ask(pool(ollama, "ollama:absent"))


def test_a_whole_review_completes(ollama, repo, home):
    config = home / ".config/diffproof/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text('[models."ollama:tiny"]\nwindow = 8192\nmax_output_tokens = 400\n')
    repo.commit({"cart.py": "LIMIT = 1\n"})
    repo.write({"cart.py": "LIMIT = 2\n"})

    report = repo.review("--mode", "simple", "--model", "ollama:tiny", "--base-url", ollama.url)

    assert report["gaps"] == []
    assert [file["state"] for file in report["coverage"]] == ["reviewed"]
    assert report["usage"]["input_tokens"] > 200
