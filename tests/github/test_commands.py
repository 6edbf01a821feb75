"""`review --pr`, `review --issue`, `login` and `logout`."""

import base64
import json
import os
import stat

import pytest

from diffproof.github.host import Host
from support.github import GitHub
from support.github.fixtures import broken, summary_of
from support.github.routes.oauth import CLIENT_ID
from support.github.workflow import pull_event, run_action
from support.repos import diffproof


@pytest.fixture
def pull(shop):
    return shop.open_pull({"shop/new.py": broken("alpha")}, fork=True, author="visitor")


def contents(folder):
    files = (f for f in folder.rglob("*") if f.is_file() and "objects" not in f.parts)
    return {file: file.read_bytes() for file in files}


@pytest.mark.parametrize("options", [(), ("--depth=1",)], ids=["whole", "shallow"])
def test_a_review_leaves_the_clone_as_it_was_and_posts_nothing(github, shop, tmp_path, options):
    clone = shop.clone(tmp_path / "clone", *options)
    clone.stage({"staged.py": "x = 1\n"})
    clone.write({".diffproof.toml": 'ignore = ["shop/"]\n'})
    shop.push({"README": "The clone does not have this.\n"})
    pull = shop.open_pull({"shop/new.py": broken("alpha")}, fork=True)
    before = contents(clone.root)
    report = clone.review("--pr", "#1", env=github.env())
    assert (report["exit"], report["head"]) == (1, pull.head)
    assert [file["path"] for file in report["coverage"]] == ["shop/new.py"]
    assert contents(clone.root) == before
    assert (pull.comments, pull.threads, shop.statuses) == ([], [], [])


def test_a_url_works_outside_a_clone_and_leaves_no_token_behind(github, pull, tmp_path, home):
    token = github.token()
    for _ in range(2):
        github.calls.clear()
        done = diffproof("review", "--pr", pull.url, "--post", cwd=home, env=github.env(token))
        assert len(github.calls) <= 8
    assert done.returncode == 1 and pull.comments[0].url in done.stdout
    assert len(pull.threads) == 1 and "alpha" in summary_of(pull)
    left = b"".join(contents(home).values()) + (done.stdout + done.stderr).encode()
    assert token.encode() not in left
    assert base64.b64encode(f"x-access-token:{token}".encode()) not in left


def test_a_public_pull_request_needs_no_token_until_it_is_posted(github, home):
    pull = github.create_repo("acme/open", {"a": ""}, private=False).open_pull({"b.py": "x = 1\n"})
    assert diffproof("review", "--pr", pull.url, cwd=home).returncode == 0
    done = diffproof("review", "--pr", pull.url, "--post", cwd=home)
    assert done.returncode == 2 and "diffproof login" in done.stderr


def test_a_url_on_another_host_gets_no_token(github, tmp_path):
    with GitHub(tmp_path / "other") as other:
        done = diffproof(
            "review", "--pr", f"{other.url}/a/b/pull/1", cwd=tmp_path, env=github.env()
        )
    assert done.returncode == 2 and "GITHUB_API_URL" in done.stderr
    assert other.calls == other.git_calls == github.calls == []


@pytest.mark.parametrize(
    ("reference", "words"), [("1", "not a clone"), ("main", "does not name"), ("{}9", "404")]
)
def test_a_wrong_reference_is_named(github, pull, tmp_path, reference, words):
    done = diffproof("review", "--pr", reference.format(pull.url), cwd=tmp_path, env=github.env())
    assert done.returncode == 2 and words in done.stderr


def test_a_token_that_may_not_post_is_an_error(github, pull, tmp_path):
    env = github.env(github.token(writes=()))
    done = diffproof("review", "--pr", pull.url, "--post", cwd=tmp_path, env=env)
    assert done.returncode == 2 and "No comment was posted" in done.stderr


def test_a_review_is_written_to_an_issue(github, shop, tmp_path):
    clone = shop.clone(tmp_path / "clone")
    clone.write({"a.py": broken("alpha")})
    done = clone.run("review", "--issue", "new", env=github.env())
    (issue,) = shop.issues.values()
    assert issue.url in done.stderr and "failed" in issue.title and "alpha" in issue.body
    clone.run("review", "--issue", "1", env=github.env())
    assert ["alpha" in comment.body for comment in issue.comments] == [True]


def test_an_issue_needs_a_clone(github, pull, home):
    done = diffproof("review", "--pr", pull.url, "--issue", "new", cwd=home, env=github.env())
    assert done.returncode == 2 and "should get the issue" in done.stderr


def test_nothing_is_posted_beside_the_actions_review(github, shop, home):
    pull = shop.open_pull({"shop/new.py": broken("alpha")})
    run_action(pull_event(pull))
    done = diffproof("review", "--pr", pull.url, "--post", cwd=home, env=github.env())
    assert done.returncode == 2 and "github-actions[bot] already posts" in done.stderr
    assert (len(pull.threads), len(pull.comments), shop.statuses) == (1, 1, [])


def test_a_pasted_token_is_checked_kept_used_and_removed(github, pull, home):
    assert diffproof("login", cwd=home, stdin="wrong\n").returncode == 2
    token = github.token()
    done = diffproof("login", cwd=home, stdin=f"{token}\r\n")
    assert "as maintainer" in done.stdout and token not in done.stdout
    (file,) = home.glob(".config/diffproof/tokens/*")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    report = diffproof("review", "--pr", pull.url, "--output", "json", cwd=home).stdout
    assert json.loads(report)["status"] == "failed"
    assert "Removed" in diffproof("logout", cwd=home).stdout
    assert not file.exists()


def test_signing_in_replaces_a_stored_token_that_has_expired(github, home):
    diffproof("login", cwd=home, stdin=github.token())
    github.tokens.clear()
    assert diffproof("login", "--client-id", CLIENT_ID, cwd=home).returncode == 0
    (file,) = home.glob(".config/diffproof/tokens/*")
    assert file.read_text() in github.tokens
    assert "401" in diffproof("login", cwd=home, env=github.env("expired")).stderr


def test_signing_out_removes_a_damaged_token(github, home):
    diffproof("login", cwd=home, stdin=github.token())
    (file,) = home.glob(".config/diffproof/tokens/*")
    file.write_text("")
    assert "Removed" in diffproof("logout", cwd=home).stdout
    assert not file.exists()


def test_a_server_that_is_not_the_api_signs_no_one_in(github, home):
    github.fail("/user", 404, "Not Found")
    assert diffproof("login", cwd=home, stdin=github.token()).returncode == 2
    assert not list(home.glob(".config/diffproof/tokens/*"))


def test_the_keyring_is_preferred(github, home, tmp_path):
    (tmp_path / "ring.py").write_text(
        "import pathlib, keyring.backend\n"
        "FILE = pathlib.Path(__file__).with_name('secret')\n"
        "class Ring(keyring.backend.KeyringBackend):\n"
        "    priority = 1\n"
        "    def get_password(self, *_): return FILE.read_text() if FILE.exists() else None\n"
        "    def set_password(self, _, __, password): FILE.write_text(password)\n"
        "    def delete_password(self, *_): FILE.unlink()\n"
    )
    env = {"PYTHON_KEYRING_BACKEND": "ring.Ring", "PYTHONPATH": str(tmp_path)}
    done = diffproof("login", "--client-id", CLIENT_ID, cwd=home, env=env)
    assert "ABCD-1234" in done.stderr and "keyring" in done.stdout
    assert (tmp_path / "secret").read_text() in github.tokens
    assert not list(home.glob(".config/diffproof/tokens/*"))
    diffproof("logout", cwd=home, env=env)
    assert not (tmp_path / "secret").exists()


def test_a_token_at_hand_is_used_and_not_stored(github, home, tmp_path):
    assert "from GITHUB_TOKEN" in diffproof("login", cwd=home, env=github.env()).stdout
    asked = f"auth token --hostname {Host(github.api).name}"
    (tmp_path / "gh").write_text(f'#!/bin/sh\n[ "$*" = "{asked}" ] && echo {github.token()}\n')
    (tmp_path / "gh").chmod(0o755)
    path = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    assert "gh auth token" in diffproof("login", cwd=home, env=path).stdout
    assert not list(home.glob(".config/diffproof/tokens/*"))
