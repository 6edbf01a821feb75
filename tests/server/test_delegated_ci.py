"""Delegated CI: the profiles in the sandbox, and their check runs."""

import json
import os
import time
from pathlib import Path

import pytest
from msgspec.structs import replace

from diffproof.app.delegated.ci import TO_REPORT, run_profile
from diffproof.app.delegated.messages import Order
from diffproof.app.delegated.profiles import PROFILES
from diffproof.github.pulls import Pull
from diffproof.store.records import Project
from support.github.routes.workflow_runs import dispatched
from support.repos import DIFFPROOF, need
from support.runner import ROOT, Machines, add_runner, let_minutes_pass, started
from support.serving import pull_payload, until

SCRIPTS = {"lint": "node --check a.js", "test": "node a.js"}
NODE = {"package.json": json.dumps({"name": "a", "scripts": SCRIPTS})}
NODE[".npmrc"] = "offline=true\naudit=false\nupdate-notifier=false\n"
GO = 'package a\n\nimport "testing"\n\nfunc TestA(t *testing.T) { t.Fatal("broken") }\n'
CASES = {
    "node-lint": (NODE, "a.js", "let a;\n", "let broken = ;\n"),
    "node-unit": (NODE, "a.js", "let a;\n", "throw Error('broken');\n"),
    "python-lint": ({}, "a.py", "a = 1\n", "print(broken)\n"),
    "python-pytest": ({}, "test_a.py", "def test_a(): pass\n", "def test_a(): broken\n"),
    "go-test": ({"go.mod": "module a\n"}, "a_test.go", None, GO),
}
# A test that fails if it can see a token or the key.
LOOKS_AROUND = """import os

def test_sees_no_secret():
    assert not [name for name in os.environ if "TOKEN" in name or "KEY" in name]
"""


def order_for(repo, base_files, head_files, **fields):
    base, head = repo.commit(base_files), repo.commit(head_files)
    pull = Pull(repo="acme/shop", number=1, base=base, head=head, **fields)
    return Order(pull=pull, deadline=time.time() + 660)


@pytest.fixture(autouse=True)
def programs(monkeypatch):
    need("bwrap")
    go = [str(folder) for folder in ROOT.glob(".tools/golangci-lint-*/go/bin")]
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(DIFFPROOF).parent), *go, os.defpath]))


@pytest.mark.parametrize("name", PROFILES)
def test_each_profile_passes_and_fails(repo, name):
    files, path, good, bad = CASES[name]
    need(PROFILES[name].command.split()[0])
    # Go compiles its library anew for each run, so it has only the one that shows more.
    for text, outcome in [(bad, "failure"), *([(good, "success")] if good else [])]:
        order = order_for(repo, files, {path: text})
        # Installing pytest would need the network.
        order = replace(order, setup="") if name == "python-pytest" else order
        ran = run_profile(repo.root, order, PROFILES[name])
        assert (ran.outcome, "broken" in ran.output) == (outcome, text == bad), ran.output
    assert PROFILES[name].seconds == (300 if name.endswith("lint") else 600)


@pytest.mark.parametrize("slow", [{"command": "sleep 60"}, {"setup": "sleep 60"}], ids=str)
def test_a_job_is_stopped_in_time_to_report(repo, slow):
    order = replace(order_for(repo, {}, {"a.py": ""}), deadline=time.time() + TO_REPORT + 1)
    profile = replace(PROFILES["python-lint"], **slow)
    assert run_profile(repo.root, order, profile).outcome == "timed_out"


@pytest.mark.parametrize(("outside", "used"), [(False, "new"), (True, "old")])
def test_an_outsiders_change_has_no_say_in_the_setup(repo, outside, used):
    order = order_for(repo, {"needs": "old"}, {"needs": "new"}, outside=outside)
    steps = {"setup": "mkdir got && cp needs got", "command": "cat got/needs"}
    assert run_profile(repo.root, order, replace(PROFILES["node-unit"], **steps)).output == used


def configure(site, shop, *jobs):
    site.serve()
    path = f"/api/v1/repositories/{Project.on_github(shop.name).key}/settings"
    chosen = {"runner": {"enabled": False}, "ci": {"jobs": jobs}}
    until(lambda: site.api.put(path, json=chosen).is_success)


def concluded(pull, count):
    def checks():
        runs = [r for r in pull.repo.check_runs if r["name"].startswith("diffproof/")]
        return sum("conclusion" in run for run in runs) == count and runs

    return {
        (run["name"].removeprefix("diffproof/"), run["head_sha"] == pull.head): run
        for run in until(checks)
    }


def test_delegable_jobs_run_and_the_others_are_refused(site, shop, github):
    add_runner(shop)
    configure(
        site,
        shop,
        {"profile": "python-pytest", "marking": "delegable", "setup": ""},
        {"profile": "python-lint", "marking": "delegable"},
        {"profile": "go-test", "marking": "sensitive"},
        {"profile": "node-unit"},
    )
    pull = shop.open_pull({"test_a.py": LOOKS_AROUND, "a.py": "print(nowhere)  # @everyone\n"})
    site.deliver(pull_payload(pull))
    started(github, 2)
    for run in dispatched(github):
        machines = Machines(run, site.url)
        assert machines.all() == [True] * 3
        assert machines.shown() == ["Fetched.", "Done.", "Reported."]

    checks = {name: run for (name, _), run in concluded(pull, 4).items()}
    assert {name: (run["conclusion"], run["output"]["title"]) for name, run in checks.items()} == {
        "python-pytest": ("success", "Passed"),
        "python-lint": ("failure", "Failed"),
        "go-test": ("action_required", "Refused"),
        "node-unit": ("action_required", "Refused"),
    }
    assert "1 passed" in checks["python-pytest"]["output"]["summary"]
    assert "@everyone" in checks["python-lint"]["output"]["summary"].split("```")[1]
    assert len(dispatched(github)) == 2


def test_a_job_is_cancelled_by_a_push_and_times_out_without_an_answer(site, shop, github):
    add_runner(shop)
    configure(site, shop, {"profile": "python-lint", "marking": "delegable"})
    pull = shop.open_pull({"a.py": "a = 1\n"})
    site.deliver(pull_payload(pull))
    started(github)
    pull.push({"a.py": "a = 2\n"})
    site.deliver(pull_payload(pull, "synchronize"))
    until(lambda: len(concluded(pull, 1)) == 2)
    let_minutes_pass(site, 11)
    assert {latest: run["conclusion"] for (_, latest), run in concluded(pull, 2).items()} == {
        False: "cancelled",
        True: "timed_out",
    }


def test_without_a_runner_a_job_does_not_pass(site, shop):
    configure(site, shop, {"profile": "python-lint", "marking": "delegable"})
    pull = shop.open_pull({"a.py": "a = 1\n"})
    site.deliver(pull_payload(pull))
    (check,) = concluded(pull, 1).values()
    assert check["conclusion"] == "action_required"
    assert check["output"]["summary"] == "The App sees no repository acme/diffproof-runner."


@pytest.mark.parametrize(
    "jobs", [[{"profile": "make"}], [{"profile": "go-test"}] * 2, [{"profile": "go-test", "x": 1}]]
)
def test_a_wrong_policy_is_refused(open_app, jobs):
    answer = open_app().put("/api/v1/installations/0/settings", json={"ci": {"jobs": jobs}})
    assert answer.status_code == 422 and "$.ci" in answer.json()["error"]
