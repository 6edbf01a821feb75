"""Start-up checks, tenants' settings, keys and caps."""

import html
import re
import subprocess
import sys

import httpx2
import pytest

from diffproof.core.errors import UsageError
from diffproof.server import tenancy
from diffproof.server.settings import from_environment
from diffproof.server.vault import Unreadable, Vault
from diffproof.store import tenants
from diffproof.store.tenants import Installation, Place
from diffproof.workspace import threads
from support.fake_secrets import noise
from support.github.routes.web_flow import WEBHOOK_SECRET
from support.model_server import ModelServer
from support.serving import app_variables, signed

OWN = "/api/v1/installations/0/settings"


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"PORT": "eighty"}, "PORT is not valid"),
        ({"ENCRYPTION_KEY": "short"}, "openssl rand"),
        ({"SERVER_URL": "example.test"}, "SERVER_URL is not valid.*without a path"),
        ({"DIFFPROOF_JOB_TIMEOUT": "0"}, "above 0"),
        ({"SLACK_WEBHOOK_URL": "hooks"}, "a URL"),
        ({"GITHUB_APP_ID": "1"}, "needs GITHUB_PRIVATE_KEY"),
        ({"DATABASE_URL": "postgresql://db/x"}, "the same ENCRYPTION_KEY"),
        ({"DIFFPROOF_INDEX_ROOTS": "relative"}, "full path"),
    ],
)
def test_a_wrong_variable_is_named(variables, words):
    with pytest.raises(UsageError, match=words):
        from_environment(variables)


def test_a_keys_public_name_cannot_be_worked_out_from_the_key(open_app, tmp_path):
    other = open_app(ENCRYPTION_KEY="cd" * 32, DATABASE_URL=f"sqlite:///{tmp_path}/other.sqlite")
    first, again, elsewhere = (
        app.get("/api/v1/me").json()["name"] for app in (open_app(), open_app(), other)
    )
    assert first == again != elsewhere


def test_it_refuses_to_start_when_nobody_could_sign_in(repo):
    done = repo.run("serve", "--port", "0")
    assert done.returncode == 2 and "DIFFPROOF_API_KEYS" in done.stderr


def test_without_the_extra_help_works_and_serve_gives_the_remedy():
    code = "import sys; sys.modules['fastapi'] = None; from diffproof.cli.main import main; main()"

    def run(argument):
        argv = [sys.executable, "-c", code, argument]
        return subprocess.run(argv, capture_output=True, text=True, check=False)

    assert "worker" in run("--help").stdout
    assert "diffproof[server]" in run("serve").stderr


def test_the_app_is_made_from_a_manifest(open_app, github):
    unset = dict.fromkeys(app_variables(github), "")
    admin = open_app(**unset)
    assert (
        admin.post("/webhook", content=b"{}", headers=signed(b"{}", secret="")).status_code == 401
    )
    page = admin.get("/setup").text
    action, manifest = (
        html.unescape(re.search(f'{a}="(.*?)"', page)[1]) for a in ("action", "value")
    )
    back = httpx2.post(action, data={"manifest": manifest}, trust_env=False).headers["Location"]
    assert (
        admin.get(back, follow_redirects=False).headers["Location"].endswith("/installations/new")
    )
    rights = github.state["manifest"]["default_permissions"]
    assert {name for name in rights if rights[name] == "write"} == {"pull_requests", "checks"}

    again = open_app(**unset)
    assert again.post("/webhook", content=b"{}", headers=signed(b"{}")).status_code == 202
    assert again.get("/health").json()["checks"]["github"]["status"] == "ok"
    assert again.get("/setup").status_code == 409


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"review": {"trusted": ["/"]}}, "operator's"),
        ({"review": {"lens_dir": "/"}}, "operator's"),
        ({"review": {"tools": {}}}, "operator's"),
        ({"review": {"base_url": "http://a.test"}}, "operator's"),
        ({"review": {"levle": "soft"}}, "Did you mean"),
        ({"review": {"budget_usd": 5}}, "cannot be above 0.5"),
        ({"providers": [{"model": "Claude-CLI"}]}, "runs a program"),
        ({"providers": [{"model": "ollama:a"}]}, "private address"),
        ({"providers": [{"model": "openai:a"}, {"model": "OpenAI:a"}]}, "twice"),
    ],
)
def test_what_a_tenant_may_not_set(open_app, settings, words):
    answer = open_app().put(OWN, json=settings)
    assert answer.status_code == 422 and words in answer.text


def test_a_key_is_never_shown_and_goes_only_where_it_was_meant_for(open_app, tmp_path, monkeypatch):
    key, operators = noise(30), noise(31)
    monkeypatch.setenv("OPENAI_API_KEY", operators)
    admin = open_app(DIFFPROOF_PRIVATE_HOSTS="127.0.0.1")

    def keys():
        with admin.service.store.reading() as db:
            return set(tenancy.tenancy_of(admin.service, db, Place(0)).keys.values())

    with ModelServer(lambda _: "") as model:
        entry = {"model": "openai:test", "base_url": model.url}
        saved = admin.put(OWN, json={"providers": [entry | {"key": key}]}).json()
        assert admin.put(OWN, json=saved["settings"]).json() == saved
        assert saved["settings"]["providers"][0]["has_key"] and key in keys()
        assert admin.post(f"{OWN}/test").json()[0]["reachable"]
        shown = "".join(admin.get(path).text for path in (OWN, "/api/v1/audit", "/api/v1/config"))
        stored = b"".join(file.read_bytes() for file in tmp_path.glob("app.sqlite*"))
        for secret in (key, operators, WEBHOOK_SECRET, "ab" * 32):
            assert secret not in shown and secret.encode() not in stored
        admin.put(OWN, json={"providers": [entry | {"base_url": f"{model.root}/other"}]})
        assert keys().isdisjoint({key, operators})


def test_the_key_is_rotated(open_app):
    open_app().put(OWN, json={"providers": [{"model": "openai:a", "key": "theirs"}]})
    new = {"ENCRYPTION_KEY": "cd" * 32}
    with pytest.raises(Unreadable):
        open_app(**new)
    both = open_app(**new, ENCRYPTION_KEY_PREVIOUS="ab" * 32)
    assert both.post("/api/v1/keys/rotate").json() == {"resealed": 1}
    service = open_app(**new).service
    with service.store.reading() as db:
        assert "theirs" in tenancy.tenancy_of(service, db, Place(0)).keys.values()


def test_a_process_with_another_key_cannot_join_a_shared_database(open_app, postgres_url):
    open_app(DATABASE_URL=postgres_url)
    with pytest.raises(Unreadable):
        open_app(DATABASE_URL=postgres_url, ENCRYPTION_KEY="cd" * 32)


def test_one_installations_value_does_not_open_for_another():
    vault = Vault([bytes(32)])
    value = vault.seal(1, b"key")
    assert vault.open(1, value) == b"key"
    for installation, damaged in [(2, value), (1, value[:-1]), (1, b"")]:
        with pytest.raises(Unreadable):
            vault.open(installation, damaged)


def test_an_installations_daily_cap_holds_across_its_jobs(admin):
    service, day = admin.service, "2027-01-31"
    with service.store.writing() as db:
        tenants.save(db, Installation(1, "acme"))
    admin.put("/api/v1/installations/1/settings", json={"review": {"daily_budget_usd": 1}})
    ledgers = [tenancy.options_for(service, Place(1, f"r{n}"), f"j{n}").ledger for n in range(8)]
    granted = threads.each(lambda ledger: ledger.add(day, 300_000, 1_000_000), ledgers)
    assert sum(granted) == 3
    assert {ledger.spent(day) for ledger in ledgers} == {900_000}
    retried = tenancy.options_for(service, Place(1, "r"), f"j{granted.index(True)}")
    assert retried.operator["budget_usd"] == pytest.approx(0.2)
