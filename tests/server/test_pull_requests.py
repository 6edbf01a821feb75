"""From a webhook to what GitHub shows, through real processes."""

import json
import re
import sqlite3
import threading
from contextlib import closing
from urllib.parse import urlencode

import pytest

from diffproof.core.config import DEFAULTS
from diffproof.server.outsiders import DAILY_USD
from diffproof.server.service import open_service
from diffproof.server.settings import from_environment
from diffproof.server.tenancy import options_for
from diffproof.store.tenants import Place
from support.github.fixtures import broken, summary_of
from support.github.repos import user
from support.github.routes.web_flow import WEBHOOK_SECRET
from support.model_answers import REGRESSION, by_stage, finding, report, rulings
from support.model_server import ModelServer
from support.serving import Deployment, about, app_variables, pull_payload, signed, stop, until

HOLD = {"approval": {"hold": ["failed"]}}


def conclusions(repo, head):
    return [run.get("conclusion") for run in repo.check_runs if run["head_sha"] == head]


def command(site, pull, author, body):
    comment = {"id": pull.comment(author, body).id, "body": body, "user": user(author)}
    issue = {"number": pull.number, "state": "open", "pull_request": {}}
    payload = {"action": "created", "comment": comment, "issue": issue, **about(pull.repo)}
    site.deliver(payload, "issue_comment")


def ready(site, **variables):
    """Serving, and past the reconciliation at its start."""
    process = site.serve(**variables)
    until(lambda: "The reconcile job is done" in site.log_file.read_text())
    return process


def test_a_pull_request_is_reviewed_once_under_one_correlation_id(site, shop):
    ready(site)
    pull = shop.open_pull({"shop/new.py": broken("nowhere")})
    body = json.dumps(pull_payload(pull)).encode()
    headers = signed(body)
    for _ in range(2):
        assert site.api.post("/webhook", content=body, headers=headers).status_code == 202
    site.deliver(pull_payload(pull, "reopened"))

    (row,) = site.settled(pull)
    assert (row["state"], row["status"], row["url"]) == ("done", "failed", pull.comments[0].url)
    assert "nowhere" in summary_of(pull) and "server's Settings" in summary_of(pull)
    assert (len(pull.reviews), conclusions(shop, pull.head)) == (1, ["failure"])
    assert row["correlation_id"] == headers["X-GitHub-Delivery"].replace("-", "")
    until(lambda: row["url"] in site.log_file.read_text())
    lines = [line for line in site.log() if line.get("correlation_id") == row["correlation_id"]]
    assert lines[0]["event"] == "pull_request" and row["url"] in lines[-1]["message"]
    steps = [entry["event"]["step"] for entry in site.get(f"/reviews/{row['id']}")["trace"]]
    assert (steps[0], steps[-1]) == ("fetch", "publish") and "python" in steps
    assert [list(desk.iterdir()) for desk in (site.folder / "main/tmp").iterdir()] == [[]]
    metrics = site.api.get("/metrics").text
    assert 'diffproof_reviews_total{status="failed"} 1.0' in metrics
    assert 'diffproof_stage_seconds_count{stage="fetch"} 1.0' in metrics
    health = site.api.get("/health").json()
    assert health["status"] == "ok" and health["checks"]["model"]["status"] == "off"

    # A late delivery for an earlier commit must not cost the latest its review.
    late = pull_payload(pull, "synchronize")
    pull.push({"shop/new.py": "x = 1\n"})
    site.deliver(pull_payload(pull, "synchronize"))
    site.deliver(late)
    site.settled(pull, 3)
    assert conclusions(shop, pull.head)[-1] == "success"


def test_a_plain_webhook_and_a_token_stand_in_for_an_app(tmp_path, github, shop):
    variables = dict.fromkeys(app_variables(github)) | github.env()
    with Deployment(tmp_path, github, **variables | {"GITHUB_WEBHOOK_SECRET": "s"}) as site:
        site.serve(ENCRYPTION_KEY=None, DATABASE_URL=None)
        pull = shop.open_pull({"shop/new.py": broken("nowhere")})
        form = urlencode({"payload": json.dumps(pull_payload(pull))}).encode()
        site.api.post("/webhook", content=form, headers=signed(form, secret="s"))
        assert site.settled(pull)[0]["state"] == "done"
        assert [status["state"] for status in shop.statuses] == ["pending", "failure"]

        other = shop.open_pull({"shop/other.py": broken("other")})
        asked = site.send("POST", "/reviews", {"pull_request": other.url, "post": False})
        assert site.finished(asked["id"])["status"] == "failed" and not other.comments


def test_with_a_token_a_superseded_commit_does_not_stay_pending(tmp_path, github, shop):
    variables = dict.fromkeys(app_variables(github)) | github.env()
    with Deployment(tmp_path, github, **variables) as site:
        site.serve(GITHUB_WEBHOOK_SECRET=WEBHOOK_SECRET)
        site.send("PUT", "/installations/0/settings", HOLD)
        pull = shop.open_pull({"a.py": broken("a")})
        first = pull.head

        def states(head):
            return [status["state"] for status in shop.statuses if status["sha"] == head]

        site.deliver(pull_payload(pull))
        site.settled(pull)
        pull.push({"a.py": broken("b")})
        site.deliver(pull_payload(pull, "synchronize"))
        site.settled(pull, 2)
        until(lambda: states(first)[-1] == "error")

        # A later review of the same commit keeps its status.
        site.send("PUT", "/installations/0/settings", {})
        site.send("POST", "/reviews", {"pull_request": pull.url})
        site.settled(pull, 3)
        until(lambda: site.log_file.read_text().count("job is superseded") == 2)
        assert states(pull.head)[-1] == "failure"


@pytest.mark.parametrize("missed", [False, True])
def test_a_merge_releases_an_outsiders_notes(site, shop, missed):
    merged, closed = (shop.open_pull({f"{n}.py": broken(n)}, fork=True) for n in "ab")
    process = ready(site)
    memory = f"/repositories/{site.settled(merged)[0]['repository']}/memory"
    site.settled(closed)

    def held():
        return {note["change"] for note in site.get(memory) if note["held"]}

    assert held() == {"pull:1", "pull:2"}
    merged.state, merged.merged, closed.state = "closed", True, "closed"
    if missed:
        stop(process)
        site.serve()
    else:
        for pull in (closed, merged):
            payload = pull_payload(pull, "closed")
            payload["pull_request"]["merged"] = pull.merged
            site.deliver(payload)
    until(lambda: held() == {"pull:2"})


def test_a_review_that_is_taken_over_keeps_its_token_count(site, shop):
    release, pull = threading.Event(), shop.open_pull(REGRESSION)
    script = by_stage(find=report(finding()), challenge=lambda _: release.wait(60) and rulings())
    with ModelServer(script) as model:
        site.variables |= {"DIFFPROOF_MODEL": "openai:test", "DIFFPROOF_BASE_URL": model.url}
        process = site.serve()
        until(lambda: len(model.requests) > 1)
        (row,) = site.reviews_of(pull)
        trace = until(lambda: re.search(r"([\d,]+) tokens", str(site.get(f"/reviews/{row['id']}"))))
        stop(process)
        release.set()
    variables = {name: str(value) for name, value in site.variables.items()}
    with open_service(from_environment(variables)) as service:
        left = options_for(service, Place(1, row["repository"]), row["id"]).operator["token_cap"]
    assert left == DEFAULTS.token_cap - int(trace[1].replace(",", ""))


def test_outsiders_cannot_spend_without_end(site, shop):
    def opened(name, fork):
        pull = shop.open_pull({f"{name}.py": "a = 1\n"}, fork=fork)
        site.deliver(pull_payload(pull))
        return pull, site.settled(pull)[0]

    with ModelServer(lambda _: report()) as model:
        ready(site, DIFFPROOF_PRIVATE_HOSTS="*", DIFFPROOF_BUDGET_USD=1e5, DIFFPROOF_MODE="simple")
        dear = {
            "model": "openai:test",
            "base_url": model.url,
            "input_price": 1e5,
            "output_price": 1,
        }
        site.send("PUT", "/installations/1/settings", {"providers": [dear]})
        assert opened("insider", fork=False)[1]["cost_usd"] > DAILY_USD
        assert opened("first", fork=True)[1]["cost_usd"] > DAILY_USD
        pull, row = opened("second", fork=True)
        assert (row["status"], row["cost_usd"]) == ("incomplete", 0)
        assert "from outside have cost" in summary_of(pull)
        command(site, pull, "maintainer", "/diffproof review")
        assert site.settled(pull, 2)[0]["status"] == "passed"
        capped = {"providers": [dear], "review": {"daily_budget_usd": 1e6}}
        site.send("PUT", "/installations/1/settings", capped)
        assert opened("third", fork=True)[1]["status"] == "passed"


def test_a_push_supersedes_the_running_review(site, shop):
    release = threading.Event()

    def script(request):
        if "first_try" in request.text:
            release.wait(60)
        return report()

    with ModelServer(script) as model:
        models = {"DIFFPROOF_MODEL": "openai:test", "DIFFPROOF_BASE_URL": model.url}
        ready(site, WORKER_CONCURRENCY=1, DIFFPROOF_MODE="simple", **models)
        pull = shop.open_pull({"shop/new.py": "first_try = 1\n"})
        first = pull.head
        site.deliver(pull_payload(pull))
        until(lambda: model.requests)
        pull.push({"shop/new.py": "second_try = 1\n"})
        site.deliver(pull_payload(pull, "synchronize"))
        assert [row["state"] for row in site.settled(pull, 2)] == ["done", "superseded"]
        release.set()
    until(lambda: conclusions(shop, first) == ["cancelled"])
    assert conclusions(shop, pull.head) == ["success"]


def test_a_failed_job_concludes_its_check_and_an_outage_is_waited_out(site, github, shop):
    ready(site)
    pull = shop.open_pull({"a.py": broken("a")})
    github.fail("POST .*/check-runs", 502, after=True)
    site.deliver(pull_payload(pull))
    assert site.settled(pull)[0]["state"] == "done"
    assert conclusions(shop, pull.head) == ["failure"]

    shop.push({".diffproof.toml": "levle = 'soft'\n"})
    pull = shop.open_pull({"b.py": "b = 1\n"})
    site.deliver(pull_payload(pull))
    assert site.settled(pull)[0]["state"] == "failed"
    until(lambda: conclusions(shop, pull.head) == ["failure"])
    assert "Did you mean 'level'" in shop.check_runs[-1]["output"]["summary"]


def test_a_review_that_takes_too_long_fails(site, shop):
    release = threading.Event()
    with ModelServer(lambda _: release.wait(60) and report()) as model:
        pull = shop.open_pull({"a.py": "a = 1\n"})
        site.serve(
            DIFFPROOF_MODEL="openai:test", DIFFPROOF_BASE_URL=model.url, DIFFPROOF_JOB_TIMEOUT=3
        )
        site.deliver(pull_payload(pull))
        assert "did not finish in 3 seconds" in site.settled(pull)[0]["detail"]
        until(lambda: conclusions(shop, pull.head) == ["failure"])
        release.set()
    assert not pull.comments


def test_a_server_that_is_stopped_hands_its_review_to_the_next(site, shop):
    release, pull = threading.Event(), shop.open_pull({"a.py": "a = 1\n"})
    with ModelServer(lambda request: (request.number or release.wait(60)) and report()) as model:
        site.variables |= {"DIFFPROOF_MODEL": "openai:test", "DIFFPROOF_BASE_URL": model.url}
        process = site.serve()
        until(lambda: model.requests)
        stop(process)
        assert process.returncode == 0
        site.serve()
        assert [(row["state"], row["status"]) for row in site.settled(pull)] == [("done", "passed")]
        release.set()
    assert conclusions(shop, pull.head) == ["success"]


def test_what_was_opened_during_downtime_is_reviewed(site, shop):
    missed, draft = shop.open_pull({"a.py": "a = 1\n"}), shop.open_pull({"b.py": ""}, draft=True)
    process = ready(site)
    assert site.settled(missed)[0]["status"] == "passed"
    stop(process)
    site.log_file.unlink()
    ready(site)
    assert (len(site.reviews_of(missed)), site.reviews_of(draft)) == (1, [])


def test_commands_need_write_access(site, shop):
    pull = shop.open_pull({"a.py": broken("a")})
    ready(site)
    (row,) = site.settled(pull)
    (finding,) = site.get(f"/reviews/{row['id']}")["review"]["findings"]
    command(site, pull, "stranger", "/diffproof review")
    until(lambda: "Commands need write access" in site.log_file.read_text())
    command(site, pull, "maintainer", f"/diffproof dismiss {finding['id']} on purpose")
    assert [row["status"] for row in site.settled(pull, 2)] == ["passed", "failed"]


def test_the_approval_gate(site, shop):
    process = ready(site)
    site.send("PUT", "/installations/1/settings", HOLD)
    approved, rejected, pushed, late = (shop.open_pull({"a.py": broken(n)}) for n in "abcd")
    clean = shop.open_pull({"a.py": "a = 1\n"})
    for pull in (approved, rejected, pushed, clean):
        site.deliver(pull_payload(pull))
    ids = {pull.number: site.settled(pull)[0]["id"] for pull in (approved, rejected, pushed, clean)}
    assert len(site.get("/approvals")) == 3 and summary_of(clean)
    site.send(
        "PUT",
        "/installations/1/settings",
        {"approval": {"hold": ["failed"], "timeout_hours": 1e-4}},
    )
    site.deliver(pull_payload(late))
    until(lambda: conclusions(shop, late.head) == ["cancelled"])
    assert site.settled(late)[0]["state"] == "expired"
    process.kill()
    process.wait()
    site.serve()

    def decide(pull, decision):
        path = f"/api/v1/reviews/{ids[pull.number]}/decision"
        return site.api.post(path, json={"decision": decision, "note": "Checked it"}).status_code

    def noted():
        key = site.settled(clean)[0]["repository"]
        return {note["change"] for note in site.get(f"/repositories/{key}/memory")}

    assert noted() == {f"pull:{clean.number}"}
    assert conclusions(shop, approved.head) == [None] and not approved.comments
    assert [decide(approved, "approve"), decide(approved, "approve")] == [200, 409]
    assert [decide(rejected, "reject"), decide(rejected, "approve")] == [200, 409]
    old = pushed.head
    pushed.push({"a.py": "a = 1\n"})
    site.deliver(pull_payload(pushed, "synchronize"))
    assert site.settled(pushed, 2)[1]["state"] == "superseded" and decide(pushed, "approve") == 409

    (row,) = site.settled(approved)
    assert (row["state"], row["decided"]["note"], len(approved.reviews)) == (
        "done",
        "Checked it",
        1,
    )
    until(lambda: conclusions(shop, rejected.head) == conclusions(shop, old) == ["cancelled"])
    assert conclusions(shop, approved.head) == ["failure"]
    for pull in (approved, rejected):
        (run,) = [run for run in shop.check_runs if run["head_sha"] == pull.head]
        assert "by API key" in run["output"]["summary"] and "Checked it" in run["output"]["summary"]
    assert not (rejected.comments or rejected.reviews or late.comments or late.reviews)
    assert noted() == {f"pull:{pull.number}" for pull in (clean, approved, pushed)}
    with closing(sqlite3.connect(site.folder / "server.sqlite")) as db:
        assert db.execute("SELECT DISTINCT branch FROM notes").fetchall() == [("main",)]
    assert {"approve", "reject"} <= {entry["action"] for entry in site.get("/audit")}
