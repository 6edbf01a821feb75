"""`diffproof dashboard` in Chromium, beside the real command line."""

import json
import sys
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx2
import pytest
from playwright.sync_api import expect

from support.browsing import dashboard, faults_of, press
from support.github import GitHub
from support.github.fixtures import broken
from support.model_answers import (
    REGRESSION,
    SHOP,
    by_stage,
    finding,
    marks,
    report,
    ruling,
    rulings,
)
from support.model_server import Call, ModelServer
from support.repos import Repo
from support.serving import until

MARKUP = '<img src=x onerror="window.ran=1"></code><script>window.ran=1</script>'


@contextmanager
def running(folder):
    with GitHub(folder) as github, dashboard(folder, github.api, "--no-open") as link:
        yield SimpleNamespace(home=folder, github=github, link=link, url=link.partition("/?")[0])


@pytest.fixture
def local(once, monkeypatch, page):
    """The commands of a test share its home folder, and the page is signed in."""
    started = once(running)
    (started.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    monkeypatch.setenv("HOME", str(started.home))
    started.config = started.home / ".config/diffproof/config.toml"
    started.config.unlink(missing_ok=True)
    page.goto(started.link)
    return started


@pytest.fixture
def shop(local, repo):
    repo.commit(SHOP)
    return repo


def open_latest(page, local):
    page.goto(f"{local.url}/reviews")
    page.locator("a.title").first.click()
    expect(page.locator("#verdict")).to_be_visible()


def test_the_link_becomes_a_cookie_and_nothing_else_gets_in(page, local):
    assert page.url == f"{local.url}/" and urlsplit(local.link).hostname == "127.0.0.1"
    expect(page.get_by_role("heading", level=1)).to_have_text("Overview")
    (cookie,) = page.context.cookies()
    assert cookie["httpOnly"] and cookie["value"] not in local.link

    with httpx2.Client(base_url=local.url, trust_env=False) as client:
        assert client.get("/?token=wrong").status_code == 401
        refused = client.get("/reviews", headers={"Accept": "text/html"})
        assert refused.status_code == 401 and "diffproof dashboard" in refused.text
        assert client.get("/health/live").status_code == 200
        policy = client.get(local.link, follow_redirects=True).headers["Content-Security-Policy"]
        assert "default-src 'self'" in policy and "unsafe" not in policy
        assert client.get("/", headers={"Host": "other.example"}).status_code == 403
        form = {"csrf": client.get("/api/v1/me").json()["csrf"], "level": "soft"}
        foreign = {"Origin": "http://other.example"}
        assert client.post("/settings", data=form, headers=foreign).status_code == 403
        assert client.post("/settings", data=form | {"csrf": "wrong"}).status_code == 403
        assert not local.config.exists()
        assert client.post("/settings", data=form).status_code == 303  # As with scripts off.
        assert tomllib.loads(local.config.read_text()) == {"level": "soft"}


def test_a_review_on_the_command_line_shows_live(page, local, shop):
    shop.write(REGRESSION)
    may_read, may_rule = threading.Event(), threading.Event()

    def challenge(request):
        if not request.tool_results:
            may_read.wait(90)
            return Call("read_file", {"path": "shop/cart.py"})
        may_rule.wait(90)
        return rulings(ruling())

    page.goto(f"{local.url}/console")
    script = by_stage(find=report(finding()), challenge=challenge)
    with ModelServer(script) as model, ThreadPoolExecutor() as pool:
        command = pool.submit(shop.review, "--model", "openai:test", "--base-url", model.url)
        expect(page.locator("#activity")).to_contain_text("challenge: editor")
        page.locator("#activity a.title").first.click()
        expect(page.locator(".badge")).to_have_text("Running")
        assert faults_of(page) == []
        expect(page.locator("#live")).to_contain_text("Percentage used as a fraction")
        expect(page.locator("#live li", has_text="cost")).to_contain_text("tokens")
        may_read.set()
        expect(page.locator("#live")).to_contain_text('read_file {"path": "shop/cart.py"}')
        may_rule.set()
        expect(page.locator(".badge")).to_have_text("Failed")
    (found,) = command.result()["findings"]
    expect(page.locator(f"#finding-{found['id']}")).to_contain_text("shop/cart.py:5")


def test_dismissing_writes_the_file_that_the_command_writes(page, local, shop):
    shop.write({"shop/new.py": broken("nowhere")})
    (found,) = shop.review()["findings"]
    file = shop.root / f".diffproof/dismissals/{found['id']}.toml"
    shop.run("dismiss", found["id"], "--reason", "Set by the loader.")
    expected = file.read_bytes()

    open_latest(page, local)
    press(page, "Undo")
    expect(page.get_by_role("status")).to_have_text("The finding is open again.")
    assert not file.exists()

    # By keyboard alone.
    page.locator("summary", has_text="Dismiss").press("Enter")
    expect(page.get_by_label("Reason")).to_be_focused()
    page.keyboard.type("Set by the loader.\n")
    expect(page.locator(".finding")).to_contain_text("to share this")
    assert file.read_bytes() == expected
    assert shop.review()["findings"] == []
    page.goto(local.url)
    expect(page.get_by_role("group", name="Noisiest rules")).to_contain_text(found["rule"])


def test_a_finding_in_an_untouched_file_stands_under_its_cause(page, local, shop):
    shop.write({"shop/prices.py": SHOP["shop/prices.py"].replace("percent):", "percent, tax):")})
    shop.review()
    open_latest(page, local)
    expect(page.locator(".code:has(+ .thread) .line").last).to_contain_text("percent, tax):")
    expect(page.locator(".finding .marked")).to_contain_text("sum(discounted(price, percent)")

    page.locator("summary", has_text="Give feedback").click()
    page.get_by_label("Comment").fill("Good catch.")
    press(page, "Send")
    expect(page.locator(".finding footer")).to_contain_text("Accepted by you: Good catch.")
    assert "Good catch." in shop.run("feedback", "list").stdout


def test_settings_are_the_users_config_and_reach_the_next_review(page, local):
    local.config.parent.mkdir(parents=True, exist_ok=True)
    local.config.write_text('# Mine.\nignore = ["*.snap"]\nlevel = "soft"\n')
    before = local.config.read_text()
    with ModelServer(lambda _: report()) as model:
        page.goto(f"{local.url}/settings")
        page.get_by_label("Model", exact=True).fill("openai:test")
        page.get_by_label("Base URL").fill(model.url)
        page.get_by_label("Level").select_option("")
        page.get_by_label("Lowest score").fill("11")
        page.locator("summary", has_text="Tools").click()
        page.get_by_label("ty", exact=True).select_option("Off")
        press(page, "Save the settings")
        expect(page.get_by_role("alert")).to_contain_text("min_score")
        assert local.config.read_text() == before

        page.get_by_label("Lowest score").fill("7.5")
        page.get_by_label("Lowest score").press("Enter")
        expect(page.locator("main > .flash")).to_contain_text("Saved.")
        assert local.config.read_text().startswith("# Mine.\n")
        assert tomllib.loads(local.config.read_text()) == {
            "ignore": ["*.snap"],
            "model": "openai:test",
            "base_url": model.url,
            "min_score": 7.5,
            "disabled_tools": ["ty"],
        }
        press(page, "Test the saved connection")
        expect(page.locator("#probes")).to_contain_text("answers")

        page.goto(f"{local.url}/console")
        diff = "--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+x = 1\n"
        page.get_by_role("textbox", name="Diff").fill(diff)
        press(page, "Start the review")
        expect(page.locator(".badge")).to_have_text("Passed")
        assert "x = 1" in model.requests[0].text


def test_notes_are_added_found_deleted_and_rolled_back(page, local, shop):
    shop.review()
    page.goto(f"{local.url}/memory")
    for text in ("Prices are whole cents.", "Carts expire nightly."):
        page.get_by_label("Note", exact=True).fill(text)
        press(page, "Add the note")
        expect(page.locator(".note-entry", has_text=text)).to_be_visible()
    page.get_by_label("Name of the snapshot").fill("both")
    press(page, "Take a snapshot")
    expect(page.get_by_role("status")).to_have_text("The snapshot is taken.")
    page.get_by_role("searchbox").fill("cents")
    press(page, "Search")
    expect(page.locator(".note-entry")).to_have_count(1)

    page.get_by_text("Prices are whole cents.").click()
    page.get_by_text("Delete", exact=True).click()
    assert "cents" in shop.run("memory", "list").stdout  # Not before it is confirmed.
    press(page, "Delete this note")
    expect(page.locator(".note-entry")).to_contain_text("Carts expire")
    assert "cents" not in shop.run("memory", "list").stdout
    page.get_by_text("Roll back", exact=True).click()
    press(page, "Roll back to this")
    expect(page.locator(".note-entry")).to_have_count(2)


def test_indexing_and_evals_are_started_and_followed(page, local, shop):
    page.goto(f"{local.url}/index")
    page.get_by_label("checkout's folder").fill(str(shop.root))
    press(page, "Index the folder")
    expect(page.locator("#runs")).to_contain_text("passages")
    assert faults_of(page) == []

    defect = {"path": "a.py", "start": 1, "end": 1}
    for code, found in (("x = nowhere", "1 of 1"), ("x = 1", "0 of 1")):
        diff = f"--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+{code}\n"
        case = {"id": "one", "defects": [defect], "diff": diff, "files": {"b.py": ""}}
        page.goto(f"{local.url}/evals")
        page.get_by_label("Cases").fill(f"\n{json.dumps(case)}\n")
        press(page, "Start the run")
        expect(page.get_by_role("group", name="Cases")).to_contain_text(found)
    assert faults_of(page) == []
    page.goto(f"{local.url}/evals")
    press(page, "Compare")
    expect(page.locator(".flash")).to_contain_text("recall went from 100% to 0%")
    assert faults_of(page) == []


def test_code_names_and_model_text_stay_text_on_accessible_pages(page, local, tmp_path):
    shop, name = Repo.create(tmp_path / "<b>shop"), "shop/<i onclick=x>.py"
    shop.commit(SHOP)
    # Long enough to be coloured after the page has loaded.
    shop.write(REGRESSION | {name: f"# {MARKUP}\u202e\n" + "x = 1\n" * 320, "logo.png": b"\0"})
    said = finding(title=MARKUP, message=f"`{MARKUP}` {'w' * 200}", suggestion="    return '<b>'")

    def find(request):
        vote = {"vote": {"reason": MARKUP, "decision": "reject", "confidence": 0.9}}
        asked = vote if "vote" in request.schema["properties"] else {}
        return report(said, finding(quote="not there"), summary=MARKUP, **asked)

    script = by_stage(find=find, challenge=rulings(ruling()), judge=marks(0.9, MARKUP))
    with ModelServer(script) as model:
        for mode, section in (("consensus", "#votes"), ("agentic", "#judge")):
            shop.review("--model", "openai:test", "--base-url", model.url, "--mode", mode)
            open_latest(page, local)
            file = page.locator(".file", has_text=name)
            file.scroll_into_view_if_needed()
            expect(file.locator(".line .c")).to_have_text(f"# {MARKUP}\\u202e")
            expect(page.locator(section)).to_contain_text(MARKUP)
            expect(page.locator(".finding .prose code")).to_have_text(MARKUP)
            expect(page.locator("#dropped")).to_contain_text("its quote is not in the code")
            expect(page.locator("#coverage")).to_contain_text("skipped: binary")
            assert page.locator("main :is(img, script, [onclick])").count() == 0
            assert faults_of(page) == []
    for path in ("", "reviews", "console", "approvals", "cost", "memory", "settings", "guide", "x"):
        page.goto(f"{local.url}/{path}")
        assert page.locator("main :is(img, script, b)").count() == 0
        assert faults_of(page) == [], path


def test_the_chosen_theme_is_kept(page, local):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    press(page, "Switch between light and dark")
    dark = background()
    page.reload()
    assert background() == dark != light


def test_the_browser_is_opened_without_the_token_on_its_command_line(page, local, home):
    opened = home / "opened"
    (home / "open.py").write_text("import sys; open('opened', 'w').write(sys.argv[1])")
    with dashboard(home, local.github.api, BROWSER=f"{sys.executable} open.py %s") as link:
        address = until(lambda: opened.exists() and opened.read_text())
        assert link.partition("token=")[2] not in address
        page.goto(address, wait_until="commit")
        expect(page.get_by_role("heading", name="No reviews yet")).to_be_visible()


def test_without_the_server_extra_it_says_what_to_install(repo, tmp_path):
    (tmp_path / "uvicorn.py").write_text("raise ModuleNotFoundError(name='uvicorn')")
    done = repo.run("dashboard", "--no-open", env={"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 2 and "diffproof[server]" in done.stderr
