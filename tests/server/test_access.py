"""Every route is walked: without credentials, as another tenant, and as a reader."""

import re
import time

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from starlette.testclient import WebSocketDenialResponse

from diffproof.app.options import Options
from diffproof.app.review import review
from diffproof.core.change import Target
from diffproof.server import sessions
from diffproof.server.application import create_app
from diffproof.server.service import open_service
from diffproof.server.settings import for_dashboard
from diffproof.store import jobs
from diffproof.store.records import Project
from support.github.fixtures import broken
from support.github.routes.apps import app_of
from support.serving import API_KEY, diff_of, sign_in

# These say nothing of any tenant, or have a proof of their own: a signature, a token or a state.
PUBLIC = re.compile(
    r"/(health.*|docs|openapi.json|webhook|auth/(key|github|callback)|static/.*|login|sign-?in)"
)
MARK = "confidential"
BODIES = {
    "decision": {"decision": "approve"},
    "memory": {"text": "A note"},
    "snapshots": {"name": "second"},
    "rollback": {"name": "first"},
    "settings": {},
    "reviews": {"diff": diff_of("a.py", "a = 1\n"), "repository": "acme/shop"},
    "index": {"repository": "acme/shop"},
    "evals": {"cases": [{"id": "a", "defects": [], "diff": "x"}]},
}


@pytest.fixture
def acme(admin, github, shop, repo):
    """The values for paths that lead to one tenant's data, all of which carries MARK."""
    app_of(github).install(shop)
    sign_in(TestClient(admin.app), github, "maintainer", shop)
    key, store = Project.on_github(shop.name).key, admin.service.store
    review_id = admin.post("/api/v1/reviews", json=BODIES["reviews"]).json()["id"]
    repo.write({f"{MARK}.py": broken(MARK)})
    options = Options(store=store, repository=shop.name, review_id=review_id, operator={})
    finding = review(repo.root, Target(), options).findings[0].id
    with store.writing() as db:
        jobs.move(db, review_id, ["queued"], "awaiting_approval", expires=time.time() + 600)
    BODIES["feedback"] = {"finding": finding, "verdict": "accepted", "comment": MARK}
    here = f"/api/v1/repositories/{key}"
    made = [
        admin.post(f"{here}/memory", json={"text": MARK}),
        admin.post(f"{here}/snapshots", json={"name": "first"}),
        admin.post(f"/api/v1/reviews/{review_id}/feedback", json=BODIES["feedback"]),
        admin.put("/api/v1/installations/1/settings", json={"review": {"ignore": [MARK]}}),
        admin.post("/api/v1/index", json=BODIES["index"]),
        admin.post("/api/v1/evals", json=BODIES["evals"]),
    ]
    assert all(response.is_success for response in made), [r.text for r in made]
    run = made[-1].json()["id"]
    ids = {"review_id": review_id, "key": key, "installation": 1, "note_id": made[0].json()["id"]}
    return ids | {"run_id": run, "later_id": run}


def walk(client, ids, **query):
    """The path template, method and response of each route that is not public."""
    answers = []
    for route in iter_route_contexts(client.app.routes):
        if not route.methods or PUBLIC.fullmatch(route.path) or route.path == "/auth/logout":
            continue
        path = re.sub(r"\{(\w+).*?\}", lambda name: str(ids.get(name[1], "x")), route.path)
        for method in route.methods - {"HEAD"}:
            body = None if method == "GET" else BODIES.get(path.rpartition("/")[2], {})
            response = client.request(method, path, json=body, params=query, follow_redirects=False)
            answers.append((route.path, method, response))
    assert len(answers) > 30
    return answers


def is_turned_away(response):
    return response.status_code == 401 or PUBLIC.match(response.headers.get("Location", ""))


def socket_status(client, ids, **headers):
    try:
        with client.websocket_connect(f"/api/v1/reviews/{ids['review_id']}/ws", headers=headers):
            return 101
    except WebSocketDenialResponse as denial:
        return denial.status_code


def test_no_route_answers_without_credentials(admin, acme):
    for headers in (
        {},
        {"X-API-Key": "wrong"},
        {"Authorization": "Bearer ", "Cookie": "diffproof=x"},
    ):
        stranger = TestClient(admin.app, headers=headers)
        assert [(p, m) for p, m, answer in walk(stranger, acme) if not is_turned_away(answer)] == []
        assert socket_status(stranger, acme) == 401
    assert "detail" not in TestClient(admin.app).get("/health").text
    assert (
        "access-control-allow-origin"
        not in admin.get("/docs", headers={"Origin": "http://a.test"}).headers
    )


def test_no_route_shows_or_changes_another_tenants_data(admin, acme, github):
    other = github.create_repo("rival/app", {"a.py": ""})
    other.permissions["rival"] = "admin"
    app_of(github).install(other)
    rival = sign_in(TestClient(admin.app), github, "rival", other)
    before = admin.get("/api/v1/audit").json()
    for query in ({}, {"repository": acme["key"]}):
        for path, method, answer in walk(rival, acme, **query):
            assert not re.search(f"{MARK}|acme/shop", answer.text), (method, path)
            if path.startswith("/api/") and ("{" in path or method != "GET"):
                assert answer.status_code in (403, 404), (method, path)
    assert socket_status(rival, acme) == 404
    assert (
        rival.post(
            "/api/v1/reviews", json={"pull_request": 1, "repository": "acme/shop"}
        ).status_code
        == 404
    )
    assert admin.get("/api/v1/audit").json() == before
    assert [one["account"] for one in rival.get("/api/v1/installations").json()] == ["rival"]


def test_a_reader_changes_nothing_and_a_writer_can(admin, acme, github, shop):
    reader = sign_in(TestClient(admin.app), github, "reader", shop)
    for path, method, answer in walk(reader, acme):
        for_admins = re.search("evals|config", path)
        if path.startswith("/api/"):
            assert answer.status_code == (403 if method != "GET" or for_admins else 200), path
    assert socket_status(reader, acme) == 101
    assert socket_status(reader, acme, Origin="http://elsewhere.test") == 403

    writer = sign_in(TestClient(admin.app), github, "maintainer", shop)
    path, body = f"/api/v1/reviews/{acme['review_id']}/decision", BODIES["decision"]
    assert writer.post(path, json=body, headers={"X-CSRF-Token": "guess"}).status_code == 403
    assert writer.post(path, json=body, headers={"Origin": "http://a.test"}).status_code == 403
    assert writer.post(path, json=body).json()["decided"]["by"] == "maintainer"
    writer.post("/auth/logout", follow_redirects=False)
    assert writer.get("/api/v1/me").status_code == 401


def test_an_installations_settings_need_write_access_to_all_of_it(open_app, github, shop):
    admin, hidden = open_app(), github.create_repo("acme/hidden", {"a.py": ""})
    app_of(github).install(shop, hidden)
    for seen, status in [([shop], 403), ([shop, hidden], 200)]:
        user = sign_in(TestClient(admin.app), github, "maintainer", *seen)
        assert user.put("/api/v1/installations/1/settings", json={}).status_code == status


def test_access_that_github_withdraws_ends(open_app, github, shop, monkeypatch):
    app_of(github).install(shop)
    user = sign_in(TestClient(open_app().app), github, "maintainer", shop)
    monkeypatch.setattr(sessions, "RECHECK", 0)
    assert len(user.get("/api/v1/repositories").json()) == 1
    app_of(github).installations.clear()
    assert user.get("/api/v1/repositories").json() == []
    github.tokens.clear()
    assert user.get("/api/v1/repositories").status_code == 401


def test_a_sign_in_must_come_back_to_the_browser_that_began_it(open_app):
    browser = TestClient(open_app().app, follow_redirects=False)
    assert browser.get("/auth/callback?code=a&state=b").status_code == 403
    browser.get("/auth/github")
    assert browser.get("/auth/callback?code=a&state=b").status_code == 403


def test_a_session_from_an_api_key_ends_with_the_key(open_app):
    browser = TestClient(open_app().app, follow_redirects=False)
    assert browser.post("/auth/key", data={"key": "wrong"}).status_code == 401
    assert "HttpOnly" in browser.post("/auth/key", data={"key": API_KEY}).headers["Set-Cookie"]
    assert browser.get("/api/v1/me").json()["admin"]
    later = TestClient(open_app(DIFFPROOF_API_KEYS="another").app, cookies=browser.cookies)
    assert later.get("/api/v1/me").status_code == 401


def test_the_local_dashboard_checks_its_token_and_the_host(github, repo):
    repo.write({"a.py": broken("a")})
    repo.review()
    with open_service(for_dashboard(8123, "once")) as service:
        browser = TestClient(create_app(service), base_url="http://127.0.0.1:8123")
        assert browser.get("/api/v1/reviews?token=guess").status_code == 401
        answer = browser.get("/api/v1/reviews?token=once")
        assert [(row["state"], row["status"]) for row in answer.json()] == [("done", "failed")]
        assert "token" not in str(answer.url)
        assert browser.get("/health", headers={"Host": "rebound.test:8123"}).status_code == 403
