"""From a delivery to a job that may start."""

import json
import time

from sqlalchemy import update

from diffproof.server.jobs import clones, intake
from diffproof.server.routes.webhook import is_signed
from diffproof.store import admission, history, inbox, jobs
from diffproof.store.schema import reviews
from support.serving import signed


def deliver(admin, payload, event="pull_request"):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    assert admin.post("/webhook", content=body, headers=signed(body, event)).status_code == 202
    intake.take(admin.service)


def opened(repo, number, head="b", action="opened"):
    pull = {"number": number, "base": {"sha": "a" * 40}, "head": {"sha": head * 40}}
    about = {"repository": {"full_name": repo}, "installation": {"id": 1}}
    return {"action": action, "pull_request": pull, **about}


def states(admin):
    return [row["state"] for row in admin.get("/api/v1/reviews").json()]


def test_githubs_own_example_of_a_signature():
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert is_signed("It's a Secret to Everybody", b"Hello, World!", signature)
    assert not is_signed("It's a Secret to Everybody", b"Hello, World?", signature)


def test_unsigned_and_oversize_deliveries_are_refused(admin):
    unsigned = admin.post("/webhook", content=b"{}")
    assert unsigned.status_code == 401 and "no signature" in unsigned.text
    assert admin.post("/webhook", content=b"{}", headers=signed(b"[]")).status_code == 401
    assert admin.post("/webhook", content=bytes(26 * 2**20)).status_code == 413
    assert admin.post("/webhook", content=iter([bytes(2**20)] * 26)).status_code == 413
    with admin.service.store.reading() as db:
        assert inbox.depth(db) == 0


def test_a_malformed_delivery_holds_up_no_other(admin):
    for payload in (b"\xff", b"[]", opened("../x", 1), opened("a/b", 2**70), opened("a/b", 1, "?")):
        deliver(admin, payload)
    deliver(admin, opened("a/b", 1))
    assert states(admin) == ["queued"]


def test_the_log_says_what_a_delivery_lacks(open_app, monkeypatch):
    said = []
    monkeypatch.setattr(intake.log, "info", lambda text, *values: said.append(text % values))
    deliver(open_app(), {"repository": {"full_name": "a/b"}})
    assert "it lacks 'action'" in said[-1]


def test_a_force_push_back_is_reviewed_and_closing_ends_it(admin):
    for head, action in [("b", "opened"), ("c", "synchronize"), ("b", "synchronize")]:
        deliver(admin, opened("a/b", 1, head, action))
    assert states(admin) == ["queued", "superseded", "superseded"]
    deliver(admin, opened("a/b", 1, action="closed"))
    assert set(states(admin)) == {"superseded"}


def test_a_review_that_ends_while_it_is_listed_has_its_verdict(open_app, postgres_url, monkeypatch):
    admin, page = open_app(DATABASE_URL=postgres_url), history.page
    deliver(admin, opened("a/b", 1))

    def overtaken(*arguments):
        found = page(*arguments)
        with admin.service.store.writing() as db:
            jobs.change(db, found[0].id, state="done")
            db.execute(update(reviews), {"status": "passed"})
        return found

    monkeypatch.setattr(history, "page", overtaken)
    (row,) = admin.get("/api/v1/reviews").json()
    assert (row["state"], row["status"]) == ("done", "passed")


def test_installations_are_tracked(admin):
    def listed(what, field):
        return [one[field] for one in admin.get(f"/api/v1/{what}").json()]

    it, repos = {"installation": {"id": 7, "account": {"login": "a"}}}, [{"full_name": "a/b"}]
    deliver(admin, it | {"action": "created", "repositories": repos}, "installation")
    assert (listed("installations", "id"), listed("repositories", "installation")) == ([0, 7], [7])
    deliver(admin, it | {"action": "deleted"}, "installation")
    assert (listed("installations", "id"), listed("repositories", "installation")) == ([0], [0])


def test_rate_limits_delay_work_and_drop_none(admin):
    for repo, number in [("a/b", 1), ("a/b", 2), ("a/b", 3), ("a/c", 1), ("a/c", 2)]:
        deliver(admin, opened(repo, number))

    def admit(later):
        now = time.time() + later
        with admin.service.store.writing() as db:
            jobs.lock(db)
            return len([admission.dispatch(db, job, now) for job in admission.ready(db, now, 2, 3)])

    assert [admit(0), admit(30), admit(61), admit(200)] == [3, 0, 2, 0]


def test_the_clones_used_longest_ago_go_first_unless_in_use():
    with clones.in_use("busy"):
        for name in ("old", "new"):
            with clones.in_use(name) as clone:
                (clone.root / "bulk").write_bytes(bytes(100_000))
            time.sleep(0.02)
        clones.trim(150_000)
    assert {folder.name for folder in clones.sizes()} == {"busy", "new"}
