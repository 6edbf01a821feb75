"""A review with a runner, from the webhook to the comment, with the real commands."""

import pytest

from support.github.fixtures import summary_of
from support.github.routes.workflow_runs import dispatched
from support.repos import need
from support.runner import ROOT, Machines, add_runner, let_minutes_pass
from support.serving import pull_payload, until

SCRIPT = {"tidy_confidential.sh": "#!/bin/sh\nrm -rf /usr\n"}
LOCAL = "Analysed on the server."


@pytest.fixture
def shellcheck(tmp_path):
    """A folder with a tool that only the runner is given."""
    (folder := tmp_path / "programs").mkdir()
    (folder / "shellcheck").symlink_to(need(str(ROOT / ".tools/bin/shellcheck")))
    return folder


def opened(site, shop, files=SCRIPT):
    pull = shop.open_pull(files)
    site.deliver(pull_payload(pull))
    return pull


def waiting(pull):
    def titles():
        runs = pull.repo.check_runs
        return [run["output"]["title"] for run in runs if run["head_sha"] == pull.head]

    until(lambda: titles() == ["Waiting for the runner"])
    return dispatched(pull.repo.github)[-1]


def review_of(site, pull, count=1):
    row = site.settled(pull, count)[0]
    assert row["state"] == "done", f"{row['detail']}\n{site.log_file.read_text()}"
    return site.get(f"/reviews/{row['id']}")["review"]


def test_the_runners_findings_are_posted_and_the_runner_shows_and_keeps_nothing(
    site, shop, github, shellcheck
):
    add_runner(shop)
    site.serve()
    pull = opened(site, shop, SCRIPT | {"shop/new.py": "print(nowhere)\n"})
    run = waiting(pull)
    machines = Machines(run, site.url, [shellcheck])
    known = set(github.tokens)

    assert machines.job("fetch") and machines.job("work")
    passed_on = b"".join(data for _, files in run.artifacts.values() for data in files.values())
    assert len(run.artifacts) == 2
    assert not any(word in passed_on for word in (b"acme", b"confidential", b"refs/pull", b"ghs_"))
    assert machines.job("report")

    review = review_of(site, pull)
    assert {f["path"]: f["sources"][0] for f in review["findings"]} == {
        "tidy_confidential.sh": "shellcheck",
        "shop/new.py": "ruff",
    }
    assert "Analysed with the runner acme/diffproof-runner." in summary_of(pull)
    assert [check["conclusion"] for check in shop.check_runs] == ["failure"]
    assert machines.shown() == ["Fetched.", "Done.", "Reported."]
    assert not run.artifacts and "inputs" not in run.body and len(dispatched(github)) == 1

    (asked,) = [c.body for c in github.calls if c.path.endswith("/access_tokens") and c.body]
    assert asked == {"repositories": ["shop"], "permissions": {"contents": "read"}}
    (revoked,) = [c for c in github.calls if c.line == "DELETE /installation/token"]
    token = revoked.headers["Authorization"].split()[1]
    assert token not in known | set(github.tokens) and f"::add-mask::{token}" in machines.log


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_waiting_holds_no_worker_and_outlives_the_server(
    site, shop, github, shellcheck, database, request
):
    if database == "postgresql":
        site.variables["DATABASE_URL"] = request.getfixturevalue("postgres_url")
    add_runner(shop)
    server = site.serve(WORKER_CONCURRENCY=1)
    pull = opened(site, shop)
    machines = Machines(waiting(pull), site.url, [shellcheck])
    assert machines.job("fetch")
    diff = "--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+x = 1\n"
    assert site.finished(site.send("POST", "/reviews", {"diff": diff})["id"])["state"] == "done"

    server.kill()
    server.wait()
    assert machines.job("work")
    site.serve()
    assert machines.job("report")
    assert review_of(site, pull)["findings"][0]["sources"] == ["shellcheck"]
    assert len(dispatched(github)) == 1


def test_a_push_supersedes_the_waiting_review(site, shop, github, shellcheck):
    add_runner(shop)
    site.serve()
    pull = opened(site, shop)
    old = Machines(waiting(pull), site.url, [shellcheck])
    assert old.job("fetch") and old.job("work")
    pull.push({"tidy_confidential.sh": "#!/bin/sh\necho tidy\n"})
    site.deliver(pull_payload(pull, "synchronize"))
    new = Machines(waiting(pull), site.url, [shellcheck])

    assert not old.job("report") and "410" in old.log and not old.run.artifacts
    assert new.all() == [True] * 3
    review = review_of(site, pull, 2)
    assert (review["status"], "shellcheck" in review["tools"]) == ("passed", True)
    assert [check["conclusion"] for check in shop.check_runs] == ["cancelled", "success"]


def test_without_an_answer_the_server_analyses_and_a_late_one_is_refused(site, shop, shellcheck):
    add_runner(shop)
    site.serve(PATH=f"{shellcheck}:/usr/bin:/bin")
    pull = opened(site, shop)
    machines = Machines(waiting(pull), site.url, [shellcheck])
    assert machines.job("fetch") and machines.job("work")
    let_minutes_pass(site, 11)

    assert review_of(site, pull)["findings"][0]["sources"] == ["shellcheck"]
    assert f"{LOCAL} No answer came from acme/diffproof-runner in 11 minutes." in summary_of(pull)
    assert not machines.job("report") and "410" in machines.log


def test_a_tool_that_only_the_server_has_still_runs(site, shop, shellcheck):
    add_runner(shop)
    site.serve(PATH=f"{shellcheck}:/usr/bin:/bin", DIFFPROOF_ENABLED_TOOLS="shellcheck")
    pull = opened(site, shop)
    assert Machines(waiting(pull), site.url).all() == [True] * 3
    review = review_of(site, pull)
    assert (review["findings"][0]["sources"], review["gaps"]) == (["shellcheck"], [])


def test_each_refusal_is_named_in_the_review(site, shop, github):
    def notice():
        notices = review_of(site, opened(site, shop))["notices"]
        return next((text for text in notices if text.startswith("Analysed")), None)

    runner = add_runner(shop, private=False)
    del github.repos[runner.name]
    site.serve()
    assert notice() is None
    site.send("PUT", "/installations/1/settings", {"runner": {"enabled": True}})
    assert notice() == f"{LOCAL} The App sees no repository acme/diffproof-runner."
    site.send("PUT", "/installations/1/settings", {})
    github.repos[runner.name] = runner
    assert notice() == f"{LOCAL} Private code does not go to {runner.name}, which is public."
    runner.private = True
    github.fail("POST .*/dispatches", 403)
    assert "the App lacks `actions: write`" in notice()
    github.fail("POST .*/dispatches", 502)
    assert "No run started on acme/diffproof-runner. GitHub answered 502" in notice()
    site.send("PUT", "/installations/1/settings", {"runner": {"enabled": False}})
    assert notice() is None
    assert not dispatched(github)


def test_a_run_that_fails_says_so_at_once(site, shop):
    add_runner(shop)
    site.serve()
    pull = opened(site, shop)
    machines = Machines(waiting(pull), site.url)
    machines.values["${{ secrets.DIFFPROOF_RUNNER_KEY }}"] = ""
    assert machines.all() == [False, True]
    (notice,) = [text for text in review_of(site, pull)["notices"] if text.startswith(LOCAL)]
    assert "The secret DIFFPROOF_RUNNER_KEY is missing" in notice
