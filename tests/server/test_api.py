"""The API of a running server."""

import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from websockets.sync.client import connect

from diffproof.store import tenants
from support.fake_secrets import noise
from support.github.fixtures import broken
from support.serving import API_KEY, BUSY, app_variables, diff_of, until


def stream(site, review_id, **headers):
    text = site.api.get(f"/api/v1/reviews/{review_id}/events", headers=headers).text
    blocks = text.strip().split("\n\n")
    return [dict(line.split(": ", 1) for line in block.split("\n")) for block in blocks]


@pytest.fixture
def sink():
    """Takes any POST, as Slack, Teams and an OTLP collector do."""
    posts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", posts
        server.shutdown()


def test_a_diff_is_reviewed_live_with_no_app_and_no_model(sink, site, github):
    url, posts = sink
    notices = {"SLACK_WEBHOOK_URL": f"{url}/slack", "TEAMS_WEBHOOK_URL": f"{url}/teams"}
    site.serve(**dict.fromkeys(app_variables(github)), **notices, OTEL_EXPORTER_OTLP_ENDPOINT=url)
    secret = f"ghp_{noise(36)}"
    diff = diff_of("a.py", f'TOKEN = "{secret}"\n')
    asked = site.api.post("/api/v1/reviews", json={"diff": diff, "mode": "quick"})
    assert asked.status_code == 202
    review_id = asked.json()["id"]

    events = stream(site, review_id)
    ids = [event["id"] for event in events if event["event"] == "progress"]
    assert events[-1]["event"] == "end" and len(ids) > 2
    resumed = stream(site, review_id, **{"Last-Event-ID": ids[1]})
    assert [event["id"] for event in resumed[:-1]] == ids[2:]
    address = f"{site.url.replace('http', 'ws')}/api/v1/reviews/{review_id}/ws"
    with connect(address, additional_headers={"X-API-Key": API_KEY}, proxy=None) as messages:
        assert [str(json.loads(message).get("id")) for message in messages] == [*ids, "None"]

    full = site.finished(review_id)
    assert (full["status"], full["review"]["findings"][0]["category"]) == ("failed", "secret")
    assert not github.calls
    until(lambda: {path for path, _ in posts} == {"/slack", "/teams", "/v1/traces"})
    sent = dict(posts)
    assert "failed, with 1 finding" in json.loads(sent["/slack"])["text"]
    assert json.loads(sent["/teams"])["attachments"][0]["content"]["type"] == "AdaptiveCard"
    assert bytes.fromhex(full["correlation_id"]) in sent["/v1/traces"]
    kept = [file.read_bytes() for file in site.folder.rglob("*") if file.is_file()]
    assert not any(secret.encode() in data for data in [*kept, *sent.values(), str(full).encode()])

    cut = site.finished(site.send("POST", "/reviews", {"diff": diff.rpartition("+")[0]})["id"])
    assert cut["state"] == "failed" and cut["detail"]

    for mode in (None, "verified"):
        asked = site.send("POST", "/reviews", {"diff": diff, "mode": mode})
        advice = str(site.finished(asked["id"])["review"])
        assert "server's Settings" in advice and "config set" not in advice


@pytest.mark.parametrize(
    ("body", "words"),
    [({"diff": "x = 1"}, "not a diff"), ({"pull_request": 1}, "not connected to GitHub")],
)
def test_what_cannot_be_reviewed_is_refused_at_once(open_app, github, body, words):
    admin = open_app(**dict.fromkeys(app_variables(github), ""))
    answer = admin.post("/api/v1/reviews", json=body)
    assert answer.status_code == 422 and words in answer.text
    assert admin.get("/api/v1/reviews").json() == []


def test_stopping_ends_a_live_stream_without_an_error(site):
    process = site.serve(WORKER_CONCURRENCY=0)
    asked = site.send("POST", "/reviews", {"diff": diff_of("a.py", "a = 1\n")})
    with site.api.stream("GET", f"/api/v1/reviews/{asked['id']}/events") as events:
        process.terminate()
        assert b"event: end" not in events.read()
    assert process.wait(40) == 0
    assert {line["level"] for line in site.log()} == {"info"}


def test_eval_runs_and_indexing(site, repo, shop, tmp_path):
    repo.commit({"a.py": "def total(items):\n    return sum(items)\n"})
    (repo.root / "way-out").symlink_to(tmp_path)
    site.serve(DIFFPROOF_INDEX_ROOTS=repo.root, DIFFPROOF_EMBEDDING_MODEL="none")
    case = {"id": "a", "diff": diff_of("a.py", broken("a"))}
    case["defects"] = [{"path": "a.py", "start": 2, "end": 2}]
    run = site.send("POST", "/evals", {"cases": [case]})["id"]
    until(lambda: site.get("/evals")[0]["state"] not in BUSY)
    assert site.get(f"/evals/{run}")["run"]["outcomes"][0]["defects"][0]["found"]
    assert site.get(f"/evals/{run}/compare/{run}")["regressions"] == []

    for path in (tmp_path, repo.root / "..", repo.root / "way-out"):
        assert site.api.post("/api/v1/index", json={"path": str(path)}).status_code == 403
    site.send("POST", "/index", {"path": str(repo.root)})
    until(lambda: shop.name in str(site.get("/repositories")))
    site.send("POST", "/index", {"repository": shop.name})
    until(lambda: all(job["state"] not in BUSY for job in site.get("/index")))
    assert [(job["state"], job["detail"][0] != "0") for job in site.get("/index")] == [
        ("done", True)
    ] * 2


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_schemathesis_finds_no_server_error(site, shop, request, database):
    """Offline and with no worker, so that nothing which it invents is fetched, called or run."""
    if database == "postgresql":
        site.variables["DATABASE_URL"] = request.getfixturevalue("postgres_url")
    site.serve(WORKER_CONCURRENCY=0)
    worker = site.start("worker")
    until(lambda: site.get("/repositories"))
    asked = {"diff": diff_of("a.py", broken("a")), "repository": shop.name}
    review = site.finished(site.send("POST", "/reviews", asked)["id"])
    worker.terminate()
    worker.wait()
    known = f'review_id = "{review["id"]}"\nkey = "{review["repository"]}"\ninstallation = 1\n'
    (site.folder / "schemathesis.toml").write_text(f"[parameters]\n{known}")
    argv = [Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/openapi.json"]
    argv += ["--checks", "not_a_server_error,response_schema_conformance", "--seed", "1"]
    argv += ["--phases", "fuzzing", "--max-examples", "15", "-H", f"X-API-Key: {API_KEY}"]
    argv += ["--max-redirects", "0", "--suppress-health-check", "all"]
    done = subprocess.run(argv, cwd=site.folder, capture_output=True, text=True, check=False)
    site.close()
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_refusal_names_a_flag_or_a_command(open_app):
    admin = open_app()
    with admin.service.store.writing() as db:
        here = f"/api/v1/repositories/{tenants.host(db, 0, 'a/b').key}"
    answers = [
        admin.get(f"{here}/memory/abcd"),
        admin.post(f"{here}/rollback", json={"name": "a"}),
        admin.put(f"{here}/settings", json={"review": {"zzzzzz": 1}}),
    ]
    assert {answer.status_code for answer in answers} == {422}
    assert not [a.text for a in answers if "--" in a.text or "`diffproof " in a.text]


def test_a_database_that_is_silent_is_named_at_once(site):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        where = f"127.0.0.1:{silent.getsockname()[1]}/shop"
        process = site.start("serve", DATABASE_URL=f"postgresql://me:{noise(12)}@{where}")
        until(site.log_file.read_text)
        assert process.poll() is None and f"me:***@{where}" in site.log()[0]["message"]
