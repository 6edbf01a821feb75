import json

import pytest

from diffproof.app.setup.configuration import load_here
from diffproof.ship import gate
from diffproof.workspace import sandbox
from support.github.routes.ci import Job
from support.repos import need
from support.shipping import UNFORMATTED

STYLE = "[warn] a.js\nCode style issues found in the above file. Run Prettier with --write to fix."
STALE = "npm error `npm ci` needs your package.json and package-lock.json to be in sync."


@pytest.fixture
def escaped(desk, home):
    """The project has a prettier whose config is a script, as the real one's may be."""
    desk.on_main({".gitignore": "node_modules\n", "keep.txt": "kept\n"})
    desk.clone.write({"node_modules/.bin/prettier": "#!/bin/sh\n. ./prettier.config\n"})
    (desk.root / "node_modules/.bin/prettier").chmod(0o755)
    desk.ci.jobs = {"style": Job(lambda read: STYLE if "  " in read("a.js") else None)}
    return home / "escaped"


def change(escaped):
    config = f"echo 'a();' >a.js; echo lost >keep.txt; touch {escaped}\n"
    return {"a.js": "a(  );\n", "prettier.config": config}


def check_out(desk, pull):
    desk.git("fetch", "-q", str(desk.hosted.bare.root), f"{pull.branch}:{pull.branch}")
    desk.git("switch", "-q", pull.branch)


@pytest.fixture
def no_sandbox(monkeypatch):
    monkeypatch.setattr(sandbox, "fault_of", lambda _: "bubblewrap is not installed")


def trust(desk):
    assert "Set trusted" in desk.run("config", "set", "trusted", desk.root).text


def test_a_formatter_that_loads_code_runs_in_the_sandbox(desk, escaped):
    need("bwrap")
    trust(desk)
    pull = desk.propose(change(escaped))
    ran = desk.run("heal")
    assert ran.code == 0 and not escaped.exists(), ran.text
    assert desk.remote("diff", "--name-only", f"{pull.head}^", pull.head) == "a.js"


def test_with_no_sandbox_it_needs_the_users_trust(desk, escaped, no_sandbox):
    desk.propose(change(escaped))
    assert "There is no sandbox" in desk.run("fix").text and not escaped.exists()
    trust(desk)
    assert "1 of 1 fixed" in desk.run("fix").text and escaped.exists()


@pytest.mark.parametrize("whose", ["their pull request", "their commit", "our name, forged"])
def test_trust_never_covers_someone_elses_work(desk, escaped, no_sandbox, monkeypatch, whose):
    trust(desk)
    if whose == "their pull request":
        pull = desk.hosted.open_pull(change(escaped), author="stranger")
        check_out(desk, pull)
    elif whose == "their commit":
        with monkeypatch.context() as patched:
            patched.setenv("GIT_AUTHOR_EMAIL", "ann@example.com")
            pull = desk.propose(change(escaped))
    else:
        pull = desk.propose()
        pull.push(change(escaped))
    for command in (["fix"], ["watch", "--once", "--branch", pull.branch]):
        assert "There is no sandbox" in desk.run(*command).text and not escaped.exists()


def test_nor_does_it_cover_the_review_of_a_remedy_for_their_work(desk, monkeypatch):
    def review(folder, push, options):
        trusted.append(load_here(folder, options).settings.trusted)
        return real(folder, push, options)

    trusted, real = [], gate.review_push
    monkeypatch.setattr(gate, "review_push", review)
    trust(desk)
    check_out(desk, desk.hosted.open_pull(UNFORMATTED, author="stranger"))
    assert "1 of 1 fixed" in desk.run("fix").text and trusted == [()]


def test_watch_leaves_a_pull_request_that_was_only_checked_out(desk):
    pull = desk.hosted.open_pull(UNFORMATTED, author="stranger")
    check_out(desk, pull)
    head = pull.head
    assert "Someone else proposed" in desk.run("watch", "--once").text and pull.head == head


def test_a_lock_file_is_refreshed_with_no_scripts_and_only_on_our_own_work(desk, home):
    need("npm")
    hooks = ("preinstall", "install", "postinstall", "prepare", "dependencies")
    package = {"version": "2.0.0", "scripts": dict.fromkeys(hooks, f"touch {home}/ran")}
    desk.ci.jobs = {"ci": Job(lambda read: None if "2.0.0" in read("package-lock.json") else STALE)}
    desk.clone.write({"node_modules/.bin/npm": f"#!/bin/sh\ntouch {home}/ran\n"})
    (desk.root / "node_modules/.bin/npm").chmod(0o755)
    files = {"package.json": json.dumps(package), "package-lock.json": '{"lockfileVersion": 3}'}
    pull = desk.propose(
        files | {".gitignore": "node_modules\n", ".npmrc": "ignore-scripts=false\n"}
    )
    pull.author = "stranger"
    assert "all your own work" in desk.run("fix").text
    pull.author = "maintainer"
    assert desk.run("heal").code == 0 and not (home / "ran").exists()
