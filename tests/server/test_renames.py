"""A repository changes its name or its owner, and no delivery need say so."""

import json
import time
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient
from opentelemetry.trace import INVALID_SPAN

from diffproof.app.learning.memory import Memory
from diffproof.server import outsiders, tenancy
from diffproof.server.jobs import intake, reconciling
from diffproof.server.jobs.turn import Turn, Unwanted
from diffproof.store import jobs, spending, tenants
from diffproof.store.records import Note, Project
from support.github.fixtures import broken, summary_of
from support.github.routes.apps import app_of
from support.github.routing import ROUTES
from support.serving import pull_payload, sign_in, signed, until

ACME, OTHER = 100, 200
GATE = {"hold": ["failed"], "timeout_hours": 72}
SETTINGS = {
    "review": {"fail_on": ["critical"]},
    "approval": GATE,
    "providers": [{"model": "anthropic:some", "key": "made up"}],
}


def key(name):
    return Project.on_github(name).key


def described(name, id_=1, owner=ACME):
    return {"id": id_, "full_name": name, "owner": {"id": owner}}


def deliver(admin, payload, event):
    body = json.dumps(payload | {"at": time.time_ns()}).encode()  # A repeat would be ignored.
    assert admin.post("/webhook", content=body, headers=signed(body, event)).status_code == 202
    intake.take(admin.service)


def push(admin, name, id_=1, owner=ACME, head="b"):
    pull = {"number": 1, "base": {"sha": "a" * 40}, "head": {"sha": head * 40}}
    about = {"repository": described(name, id_, owner), "installation": {"id": owner // 100}}
    deliver(admin, {"action": "synchronize", "pull_request": pull, **about}, "pull_request")


def settle_in(admin, name="acme/shop"):
    push(admin, name)
    admin.put(f"/api/v1/repositories/{key(name)}/settings", json=SETTINGS).raise_for_status()
    Memory(admin.service.store, Project.on_github(name)).add(Note(text="Prices are in cents"))


def kept(admin, name):
    """Its gate, whether it has the key, its notes that a search finds, and its reviews' states."""
    service = admin.service
    with service.store.reading() as db:
        keys = tenancy.tenancy_of(service, db, tenants.place_of(db, key(name))).keys
    settings = admin.get(f"/api/v1/repositories/{key(name)}/settings").json()["settings"]
    notes = Memory(service.store, Project.on_github(name)).search("cents", 5)
    rows = admin.get("/api/v1/reviews", params={"repository": name}).json()
    return settings["approval"], "made up" in keys.values(), len(notes), [r["state"] for r in rows]


@pytest.fixture
def answer():
    """Gives a route of the stand-in a fixed answer."""
    usual = list(ROUTES)

    def fix(template, body):
        route = next(r for r in usual if (r.method, r.template) == ("GET", template))
        ROUTES.insert(0, replace(route, handle=lambda call: body))

    yield fix
    ROUTES[:] = usual


def listing(*repositories):
    return {"total_count": len(repositories), "repositories": list(repositories)}


@pytest.mark.parametrize("name", ["acme/store", "acme-inc/shop", "acme/Shop"])
def test_everything_follows_a_new_name(admin, name):
    settle_in(admin)
    with admin.service.store.writing() as db:
        account = outsiders.account(tenants.place_of(db, key("acme/shop")))
        spending.charge(db, "2027-01-01", 7, {account: None})
    push(admin, name, head="c")
    assert kept(admin, name) == (GATE, True, 1, ["queued", "superseded"])
    with admin.service.store.reading() as db:
        assert [one.name for one in tenants.repositories(db)] == [name]
        assert spending.spent(db, outsiders.account(tenants.place_of(db, key(name)))) == 7


def test_a_late_delivery_with_the_old_name_loses_nothing(admin):
    settle_in(admin)
    for name in ("acme/store", "acme/shop", "acme/store"):
        push(admin, name)
        assert kept(admin, name) == (GATE, True, 1, ["queued"])


@pytest.mark.parametrize("owner", [ACME, OTHER])
def test_a_name_that_is_used_again_brings_nothing_with_it(admin, owner):
    settle_in(admin)
    push(admin, "acme/shop", id_=2, owner=owner)
    assert kept(admin, "acme/shop") == (None, False, 0, ["queued"])
    push(admin, "acme/store")
    assert kept(admin, "acme/store") == (GATE, True, 1, ["queued", "superseded"])


@pytest.mark.parametrize("told", [True, False])
def test_a_new_owner_gets_the_gate_and_neither_keys_nor_data(admin, told):
    settle_in(admin)
    old, new = ({"installation": {"id": n // 100, "account": {"id": n}}} for n in (ACME, OTHER))
    deliver(admin, new | {"action": "created"}, "installation")
    admin.put("/api/v1/installations/2/settings", json={"approval": {"hold": ["incomplete"]}})
    if told:
        for side, what, name in ((old, "removed", "acme/shop"), (new, "added", "other/shop")):
            change = {"action": what, f"repositories_{what}": [{"id": 1, "full_name": name}]}
            deliver(admin, side | change, "installation_repositories")
    push(admin, "other/shop", owner=OTHER)

    both = GATE | {"hold": ["failed", "incomplete"]}
    assert kept(admin, "other/shop") == (both, False, 0, ["queued"])
    shown = admin.get(f"/api/v1/repositories/{key('other/shop')}/settings").json()["effective"]
    assert (shown["review"], shown["providers"]) == (SETTINGS["review"], None)
    push(admin, "acme/shop")  # It is given back.
    assert kept(admin, "acme/shop") == (GATE, True, 1, ["queued", "superseded"])


def test_what_was_stored_without_an_id_follows_once_github_has_been_asked(admin, github, answer):
    with admin.service.store.writing() as db:
        tenants.host(db, 1, "acme/shop")
    admin.put(f"/api/v1/repositories/{key('acme/shop')}/settings", json=SETTINGS)
    app_of(github).installations[1] = {"acme/shop"}
    for first, second in (("acme/shop", "acme/site"), ("acme/site", "acme/shop")):
        answer("/installation/repositories", listing(described(first), described(second, 2)))
        admin.service.hub.sync(1)
        assert (kept(admin, first)[:2], kept(admin, second)[:2]) == ((GATE, True), (None, False))


def test_signing_in_shows_nothing_of_a_names_last_owner(admin, github, shop, answer):
    settle_in(admin)
    app_of(github).installations[2] = {shop.name}
    answer("/installation/repositories", listing(described(shop.name, 2, OTHER)))
    stranger = sign_in(TestClient(admin.app), github, "maintainer", shop)
    assert stranger.get("/api/v1/reviews").json() == []
    assert stranger.get(f"/api/v1/repositories/{key(shop.name)}/memory").json() == []


def test_with_a_token_github_is_asked_where_a_name_leads(open_app, github, answer):
    admin = open_app(GITHUB_TOKEN=github.token())
    deliver(admin, {"repository": described("acme/shop")}, "ping")
    admin.put(f"/api/v1/repositories/{key('acme/shop')}/settings", json=SETTINGS)
    answer("/repos/{owner}/{repo}", described("acme/store"))
    reconciling._sync_own(admin.service)
    assert kept(admin, "acme/store") == (GATE, True, 0, [])
    admin.post("/api/v1/reviews", json={"pull_request": f"{github.url}/acme/shop/pull/1"})
    assert kept(admin, "acme/store") == (GATE, True, 0, ["queued"])


def test_a_step_that_began_under_the_old_name_cannot_pass_the_gate(admin):
    settle_in(admin)
    with admin.service.store.reading() as db:
        turn = Turn(admin.service, *jobs.where(db), INVALID_SPAN)
    assert turn.is_wanted()
    push(admin, "acme/store")
    assert not turn.is_wanted()
    with pytest.raises(Unwanted):
        turn.move("publishing")


def test_a_held_review_is_posted_under_the_new_name(site, shop, github):
    site.serve()
    until(lambda: "The reconcile job is done" in site.log_file.read_text())
    site.send("PUT", f"/repositories/{key(shop.name)}/settings", {"approval": GATE})
    first = shop.open_pull({"a.py": broken("a")})
    site.deliver(pull_payload(first) | {"repository": described(shop.name)})
    (held,) = site.settled(first)

    del github.repos[shop.name]
    shop.bare.root.with_name("store.git").symlink_to(shop.bare.root)
    shop.name, shop.private = "acme/store", False
    github.repos[shop.name] = shop
    second = shop.open_pull({"b.py": broken("b")})
    site.deliver(
        pull_payload(second) | {"repository": described(shop.name), "installation": {"id": 1}}
    )
    assert site.settled(second)[0]["state"] == held["state"] == "awaiting_approval"
    site.send("POST", f"/reviews/{held['id']}/decision", {"decision": "approve"})
    assert site.settled(first)[0]["state"] == "done" and summary_of(first)
