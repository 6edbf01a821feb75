"""Where each name leads. Nothing is sent to any address but a test's own server."""

import pytest

from diffproof.core.errors import ModelError, UsageError
from diffproof.llm.endpoints import chains, obstacle
from diffproof.llm.probe import probe
from support.model_server import ModelServer
from support.pools import GOOD, KEYS, MODELS, ask, settings_for

OPENAI_KEY = "sk-" + "proj-" + "a" * 40


def endpoint(model, keys=None, **settings):
    return chains(settings_for(None, model, **settings), keys or {})["finder"][0]


@pytest.mark.parametrize(
    ("model", "base_url", "keys", "url"),
    [
        ("openai", None, {}, "https://api.openai.com/v1"),
        ("openai", "https://eu.api.openai.com", {}, "https://eu.api.openai.com/v1"),
        ("openai:m", " http://box/v1/chat/completions/ ", {}, "http://box/v1"),
        ("openai:m", None, {"OPENAI_BASE_URL": "https://box/v1"}, "https://box/v1"),
        ("anthropic", "https://box/v1", {}, "https://box"),
        ("azure:m", None, {"AZURE_OPENAI_ENDPOINT": "https://box/"}, "https://box/openai/v1"),
        ("vllm", "http://box:8000", {}, "http://box:8000/v1"),
        ("ollama", None, {"OLLAMA_HOST": "0.0.0.0"}, "http://127.0.0.1:11434"),
        ("ollama", None, {"OLLAMA_HOST": "box:1234"}, "http://box:1234"),
    ],
)
def test_addresses_as_people_write_them(model, base_url, keys, url):
    assert endpoint(model, keys, base_url=base_url).url == url


def test_names():
    assert endpoint(" Ollama: qwen3:8b ").name == "ollama:qwen3:8b"
    assert endpoint("anthropic").model.startswith("claude-")
    assert endpoint("openai").wire == "responses"
    assert endpoint("openai", base_url="https://box/v1").wire == "chat"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "antropic:x"}, "Did you mean 'anthropic'"),
        ({"fallback_models": ["gpt-4o"]}, "PROVIDER:NAME"),
        ({"models": {"opnai:x": {}}}, "Did you mean 'openai'"),
        ({"base_url": "box:8000"}, "base URL of openai:test is not valid"),
        ({"base_url": "http://box:port"}, "not valid"),
        ({"base_url": "http://me:hunter2@box"}, "no user name or password"),
        ({"facts": {"input_price": 1}}, "Set both"),
    ],
)
def test_bad_settings(pool, settings, message):
    with pytest.raises(UsageError, match=message) as raised:
        pool(None, **settings)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("model", "role", "keys", "message"),
    [
        (None, "finder", {}, "No model is set. Pass --model"),
        ("openai", "local", {}, "roles.local.model"),
        ("anthropic", "finder", {}, "Export ANTHROPIC_API_KEY.*--env-file.*api_key_env"),
        ("azure", "finder", {}, "Export AZURE_OPENAI_ENDPOINT"),
        ("google", "finder", {"GOOGLE_API_KEY": "“key”"}, "GOOGLE_API_KEY holds characters"),
    ],
)
def test_a_role_without_a_usable_model(pool, model, role, keys, message):
    models = pool(None, model, keys=keys)
    models.warm()
    with pytest.raises(ModelError, match=message):
        models.info(role)


@pytest.mark.parametrize(
    ("model", "keys", "facts", "header"),
    [
        ("openai:m", {}, None, None),
        ("openai:m", {"OPENAI_API_KEY": "gateway\r\n"}, None, "Bearer gateway"),
        ("openai:m", {"OPENAI_API_KEY": OPENAI_KEY}, None, None),
        ("openai:m", {"MINE": OPENAI_KEY}, {"api_key_env": "MINE"}, f"Bearer {OPENAI_KEY}"),
        ("anthropic:m", {"ANTHROPIC_API_KEY": "theirs"}, None, "theirs"),
        ("azure:m", KEYS, None, "azure-key"),
        ("vllm", {"OPENAI_API_KEY": "gateway"}, None, None),
    ],
)
def test_which_key_a_server_gets(serve, pool, monkeypatch, model, keys, facts, header):
    monkeypatch.setenv("OPENAI_API_KEY", "another-tenants")
    server = serve(GOOD)
    ask(pool(server, model, keys=keys, facts=facts))
    sent = server.requests[0].headers
    assert (sent.get("authorization") or sent.get("x-api-key") or sent.get("api-key")) == header


def test_loopback_is_reached_without_the_proxy(serve, pool, monkeypatch):
    proxy = serve({"ok": False})
    monkeypatch.setenv("http_proxy", proxy.root)
    monkeypatch.setenv("no_proxy", "")
    assert ask(pool(serve(GOOD))) == GOOD


def test_each_role_has_its_model_on_the_same_server(serve, pool):
    server = serve(GOOD)
    models = pool(server, roles={"judge": {"model": "openai:judge"}})
    ask(models, role="judge")
    ask(models, role="challenger")
    assert [request.model for request in server.requests] == ["judge", "test"]


def test_the_local_role_never_falls_back_to_the_cloud():
    listed = ["anthropic", "ollama:big-cloud", "claude-cli", "vllm:small"]
    roles = {"local": {"model": "ollama:tiny"}}
    found = chains(settings_for(None, "openai", roles=roles, fallback_models=listed), {})
    assert [e.name for e in found["local"]] == ["ollama:tiny", "vllm:small"]
    assert len(found["finder"]) == 5


@pytest.mark.parametrize(
    ("model", "base_url", "allowed"),
    [
        ("ollama", None, True),
        ("openai:m", "http://[::1]:9/v1", True),
        ("openai:m", "http://localhost.example/v1", False),
        ("ollama", "http://box:11434", False),
        ("ollama:big:cloud", None, False),
        ("claude-cli", None, False),
    ],
)
def test_offline_allows_only_loopback(model, base_url, allowed):
    error = obstacle(endpoint(model, base_url=base_url), settings_for(None, offline=True))
    assert ("`offline` is on" not in str(error)) == allowed


@pytest.mark.parametrize("model", MODELS)
def test_a_probe_spends_nothing(serve, model):
    server = serve(GOOD)
    (found,) = probe(settings_for(server, model), KEYS)
    assert (found.name, found.reachable, server.requests) == (model, True, [])
    assert found.detail.endswith(" answers.")


def test_a_probe_gives_remedies(serve):
    with ModelServer(lambda request: GOOD) as stopped:
        models = {"vllm": {"base_url": stopped.url}}
    chosen = settings_for(
        serve(GOOD), "ollama:absent", fallback_models=["vllm", "azure"], models=models
    )
    assert [(found.reachable, found.remedy) for found in probe(chosen, {})] == [
        (False, "Run `ollama pull absent`."),
        (False, "Start the server, or correct --base-url."),
        (False, "Export AZURE_OPENAI_ENDPOINT, or pass --base-url URL."),
    ]
