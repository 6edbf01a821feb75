"""`diffproof serve` in Chromium, beside the stand-in GitHub."""

import re
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from support.browsing import faults_of, press
from support.github import GitHub
from support.github.fixtures import SHOP, broken, summary_of
from support.github.routes.apps import app_of
from support.model_answers import report
from support.model_server import ModelServer
from support.serving import API_KEY, Deployment, diff_of, pull_payload, sign_in, until

HOLD = {"approval": {"hold": ["failed"]}}
PAGES = ("", "reviews", "console", "approvals", "cost", "memory", "index", "settings", "guide")


@contextmanager
def serving(folder):
    with (
        GitHub(folder) as github,
        Deployment(folder, github, DIFFPROOF_PRIVATE_HOSTS="127.0.0.1") as site,
    ):
        site.serve()
        yield site


@pytest.fixture
def site(once):
    return once(serving)


@pytest.fixture
def shop(site):
    return installed(site, "shop")


def installed(site, name):
    """A repository with an owner, and so an installation, of its own."""
    repo = site.github.create_repo(f"team{len(site.github.repos)}/{name}", SHOP)
    app_of(site.github).install(repo)
    sign_in(site.client(), site.github, "maintainer", repo)  # The server now knows of it.
    (known,) = [one for one in site.get("/repositories") if one["name"] == repo.name]
    repo.key, repo.settings = known["key"], f"/installations/{known['installation']}/settings"
    return repo


def enter(page, site, login, *repos):
    names = frozenset(repo.name for repo in repos)
    site.github.state["browser"] = site.github.token(login, repos=names)
    page.goto(site.url)
    page.get_by_role("link", name="Sign in with GitHub").click()
    expect(page.locator(".who")).to_have_text(login)


def reviewed(site, repo, name="nowhere"):
    pull = repo.open_pull({"shop/new.py": broken(name)})
    site.deliver(pull_payload(pull))
    return pull, site.settled(pull)[0]["id"]


def test_a_key_signs_in_to_the_page_that_was_asked_for_and_out_again(page, site):
    assert page.goto(f"{site.url}/cost").status == 401
    page.get_by_label("API key").fill("wrong")
    press(page, "Sign in with the key")
    expect(page.get_by_role("alert")).to_contain_text("not one of this server's API keys")
    assert faults_of(page) == []
    page.get_by_label("API key").fill(API_KEY)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Cost")
    press(page, "Sign out")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in to diffproof")


def test_a_model_is_set_and_a_pasted_diff_is_watched_live(page, site, shop):
    may_answer, key = threading.Event(), "a-key-for-the-scripted-model"
    enter(page, site, "maintainer", shop)
    with ModelServer(lambda _: may_answer.wait(90) and report()) as model:
        page.get_by_role("link", name="Settings").click()
        page.get_by_label("Model", exact=True).fill("openai:test")
        page.get_by_label("Base URL").fill(model.url)
        page.get_by_label("Key", exact=True).fill(key)
        page.get_by_text("Prices, window and roles").click()
        page.get_by_label("tokens in").fill("3")
        page.get_by_label("tokens out").fill("15")
        press(page, "Save the settings")
        expect(page.get_by_placeholder("Stored, and never shown")).to_be_visible()
        assert key not in page.content()
        with page.expect_navigation():
            press(page, "Save the settings")  # With the key left blank, which keeps it.
        press(page, "Test the saved connection")
        expect(page.locator("#probes")).to_contain_text("answers")
        assert faults_of(page) == []

        page.get_by_role("link", name="New review").click()
        press(page, "Start the review")
        expect(page.get_by_role("alert")).to_be_visible()
        diff = "--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+x = 1\n"
        page.get_by_role("textbox", name="Diff").fill(diff)
        press(page, "Start the review")
        expect(page.locator("#live")).to_contain_text("find: general")
        may_answer.set()
        expect(page.locator(".badge")).to_have_text("Passed")
    assert model.requests[0].headers["authorization"] == f"Bearer {key}"
    expect(page.locator("#cost")).to_contain_text(re.compile(r"\$0\.0*[1-9]"))
    page.get_by_role("navigation", name="Pages").get_by_text("Cost").click()
    expect(page.get_by_role("group", name="Cost by repository")).to_contain_text(shop.name)


def test_a_held_review_is_approved_or_rejected_with_a_note(page, site, shop):
    enter(page, site, "maintainer", shop)
    page.goto(f"{site.url}/settings")
    page.get_by_label("Failed").check()
    press(page, "Save the settings")
    expect(page.locator("main > .flash")).to_contain_text("Saved.")
    first, first_id = reviewed(site, shop)
    second = shop.open_pull({"shop/new.py": broken("elsewhere")})
    page.goto(f"{site.url}/console")
    page.get_by_label("A pull request").check()
    page.get_by_role("textbox", name="Pull request").fill(f"#{second.number}")
    press(page, "Start the review")
    expect(page.locator("#verdict")).to_contain_text("Nothing is posted until someone decides.")
    assert page.get_by_role("link", name="Open on GitHub").get_attribute("href") == second.url
    assert faults_of(page) == []
    page.get_by_label("Note").fill("Not now.")
    page.keyboard.press("Enter")  # This must not approve.
    press(page, "Reject")
    expect(page.locator("#verdict")).to_contain_text(re.compile("Rejected by maintainer.*Not now."))

    page.get_by_role("link", name="Approvals 1").click()
    assert faults_of(page) == [] and not first.comments
    page.get_by_label("Note").fill("A real bug.")
    press(page, "Approve and post")
    expect(page.get_by_text("Nothing waits for approval")).to_be_visible()
    assert site.finished(first_id)["decided"]["note"] == "A real bug."
    assert "nowhere" in summary_of(first) and not second.comments
    for path in PAGES:
        page.goto(f"{site.url}/{path}")
        assert faults_of(page) == [], path


def test_a_finding_is_dismissed_without_a_checkout(page, site, shop):
    _, review_id = reviewed(site, shop)
    enter(page, site, "maintainer", shop)
    page.goto(f"{site.url}/reviews/{review_id}")
    page.locator("summary", has_text="Dismiss").click()
    page.get_by_label("Reason").fill("Set by the loader.")
    press(page, "Dismiss this finding")
    expect(page.locator(".finding .tag")).to_have_text("Dismissed")
    (kept,) = site.get(f"/repositories/{shop.key}/feedback")
    assert (kept["author"], kept["comment"]) == ("maintainer", "dismissed: Set by the loader.")
    assert site.finished(reviewed(site, shop)[1])["status"] == "passed"
    press(page, "Undo")
    expect(page.locator(".finding .tag")).to_have_text("High")
    assert site.get(f"/repositories/{shop.key}/feedback") == []


def test_a_repository_overrides_only_what_it_is_told_to(page, site, shop):
    site.send("PUT", shop.settings, HOLD | {"review": {"min_score": 4}})
    own = f"/repositories/{shop.key}/settings"
    site.send("PUT", own, {"review": {"ignore": ["*.snap"]}})
    enter(page, site, "maintainer", shop)
    page.goto(f"{site.url}/settings?of={shop.key}")
    expect(page.get_by_label("Lowest score")).to_have_attribute("placeholder", "4")
    page.get_by_label("Fail on").select_option("medium or worse")
    for section in ("#runner", "#ci"):
        page.locator(section).get_by_label("Override").check()
    page.get_by_label("Hand heavy analysis").uncheck()
    page.get_by_label("go-test", exact=True).select_option("Delegable")
    page.get_by_label("node-unit", exact=True).select_option("Unmarked")
    press(page, "Save the settings")
    expect(page.locator("main > .flash")).to_contain_text("Saved.")
    saved = site.get(own)["settings"]
    assert saved["review"] == {"ignore": ["*.snap"], "fail_on": ["critical", "high", "medium"]}
    assert (saved["approval"], saved["providers"], saved["runner"]["enabled"]) == (
        None,
        None,
        False,
    )
    jobs = {job["profile"]: job["marking"] for job in saved["ci"]["jobs"]}
    assert jobs == {"go-test": "delegable", "node-unit": None}
    with page.expect_navigation():
        press(page, "Save the settings")
    assert site.get(own)["settings"] == saved

    reviewed(site, shop)
    until(lambda: "Refused" in page.goto(site.url).text())
    checks = page.locator("section", has_text="CI status")
    expect(checks.locator("li", has_text="node-unit")).to_contain_text("Refused")
    expect(checks.locator("li", has_text="review")).to_contain_text("Awaiting approval")


def test_settings_open_on_the_apps_installation_and_saving_asks_for_no_runner(page, site, shop):
    enter(page, site, "maintainer", shop)
    assert 'value="installation:0" selected' not in site.api.get("/settings").text
    assert re.search(r'value="installation:\d+" selected', site.api.get("/settings").text)
    site.send("PUT", shop.settings, {})
    page.goto(f"{site.url}/settings")
    page.get_by_label("Lowest score").fill("5")
    press(page, "Save the settings")
    saved = until(lambda: (now := site.get(shop.settings)["settings"])["review"] and now)
    assert saved["runner"] is None


def test_a_user_sees_only_their_own_and_a_reader_changes_nothing(site, shop):
    other = installed(site, "hidden")
    for repo in (shop, other):
        site.send("PUT", repo.settings, HOLD)
    (_, mine), (_, theirs) = reviewed(site, shop), reviewed(site, other, "hidden_name")
    site.send("POST", "/index", {"repository": other.key})
    reader = sign_in(site.client(), site.github, "reader", shop)
    owner = other.name.partition("/")[0]
    for path in (*PAGES, "evals", f"reviews/{mine}"):
        for query in ({}, {"repository": other.key, "of": other.key}):
            text = reader.get(f"/{path}", params=query, headers={"Accept": "text/html"}).text
            assert not re.search(f"{owner}|hidden_name|{theirs}", text), path
    assert 'class="count">1<' in reader.get("/").text
    for path in (f"/reviews/{theirs}", f"/reviews/{theirs}/colours/0"):
        assert reader.get(path).status_code == 404
    assert reader.get("/evals").status_code == 403
    assert "Dismiss this" not in reader.get(f"/reviews/{mine}").text

    for repo, review_id, status in ((shop, mine, 403), (other, theirs, 404)):
        (found,) = site.get(f"/reviews/{review_id}")["review"]["findings"]
        form = {"finding": found["id"], "reason": "r", "verdict": "rejected", "decision": "approve"}
        form |= {
            "text": "t",
            "name": "n",
            "diff": diff_of("a.py", "a = 1\n"),
            "repository": repo.key,
        }
        actions = ("decision", "dismiss", "restore", "feedback")
        for path in (
            *(f"/reviews/{review_id}/{action}" for action in actions),
            *(f"/memory/{repo.key}/{act}" for act in ("add", "delete", "snapshot", "rollback")),
            *(f"/settings{action}?of={repo.key}" for action in ("", "/test")),
            *("/console", "/index"),
        ):
            assert reader.post(path, data=form).status_code == status, path
    until(lambda: site.get("/index")[0]["state"] == "done")


@pytest.mark.parametrize(
    "odd", ["", "-1", "9" * 30, "nan", "\0'\"%*", "installation:٣", "é" * 3000]
)
def test_odd_input_is_never_a_server_error(site, shop, odd):
    _, review_id = reviewed(site, shop)
    user = sign_in(site.client(), site.github, "maintainer", shop)
    asked = ("repository", "of", "status", "pull_request", "before", "days", "q", "type", "page")
    for path in ("/", "/reviews", "/cost", "/memory", "/settings"):
        for name in asked:
            answer = user.get(path, params={name: odd}, headers={"Accept": "text/html"})
            assert answer.status_code < 500, (path, name)
    forms = {
        f"/settings?of={shop.key}": ("mode", "budget_usd", "tool.ty", "provider0.model"),
        f"/reviews/{review_id}/dismiss": ("finding",),
        f"/reviews/{review_id}/feedback": ("finding", "verdict"),
        f"/memory/{shop.key}/add": ("text", "type"),
        f"/memory/{shop.key}/snapshot": ("name",),
        "/console": ("pull_request", "repository", "mode"),
    }
    for path, names in forms.items():
        for name in names:
            usual = {"source": "pull", "verdict": "accepted", "repository": shop.key}
            assert user.post(path, data=usual | {name: odd}).status_code < 500, (path, name)
    assert user.get(f"/settings?of={shop.key}").status_code == 200


def test_someone_with_no_repository_is_told_what_to_do(site):
    newcomer = sign_in(site.client(), site.github, "newcomer")
    for path in PAGES[:-1]:
        text = newcomer.get(f"/{path}").raise_for_status().text
        assert 'class="empty"' in text or "needs write access" in text, path


def test_the_history_is_filtered_and_paged(page, site, shop):
    diff = "--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+a\n"
    reviewed(site, shop)
    for _ in range(31):
        last = site.send("POST", "/reviews", {"diff": diff, "repository": shop.key})
    site.finished(last["id"])
    enter(page, site, "maintainer", shop)
    page.goto(f"{site.url}/reviews")
    expect(page.locator(".row")).to_have_count(30)
    page.get_by_role("link", name="Older").click()
    expect(page.locator(".row .title")).to_have_text(["Patch", "Pull request #1"])
    page.get_by_label("Status").select_option("Failed")
    press(page, "Filter")
    expect(page.locator(".row .title")).to_have_text(["Pull request #1"])
    page.get_by_label("Pull request number").fill("#2")
    press(page, "Filter")
    expect(page.get_by_text("No review matches")).to_be_visible()
