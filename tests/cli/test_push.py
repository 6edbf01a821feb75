"""The pre-push hook and `diffproof push`, against real remotes."""

import json

import pytest

from support.fake_secrets import private_key
from support.hooked import (
    BUGGY,
    CLEAN,
    TOKEN,
    attempt,
    executable,
    lenses_asked,
    nothing_found,
    use_model,
)
from support.model_server import Failure, ModelServer
from support.repos import Repo

LEAK = f'key = "{TOKEN}"\n'


@pytest.fixture
def remote(repo, tmp_path):
    """It has an old bug and an old secret already, and `repo` has our pre-push hook."""
    bare = Repo.create(tmp_path / "remote", "--bare")
    repo.commit({"old.py": BUGGY + LEAK.replace(TOKEN, TOKEN[:-4] + "Zq3x")})
    repo.git("remote", "add", "origin", str(bare.root))
    repo.git("push", "-qu", "origin", "main")
    repo.run("hooks", "install", "pre-push")
    return bare


def push(repo, *args):
    return attempt(repo, "push", "-q", *args)


def test_only_commits_that_the_remote_lacks_are_reviewed(repo, remote):
    repo.git("checkout", "-qb", "topic")
    repo.commit({"a.py": CLEAN})
    assert push(repo, "origin", "topic") == (0, "")
    repo.commit({"b.py": CLEAN})
    assert push(repo, str(remote.root), "HEAD:refs/heads/by-url") == (0, "")
    repo.git("tag", "-am", "First release", "v1")
    repo.git("tag", "blob", "HEAD:a.py")
    assert push(repo, "origin", "--tags") == (0, "")
    assert push(repo, "origin", ":topic") == (0, "")


def test_an_empty_remote_lacks_everything_whatever_the_tracking_refs_say(repo, remote, tmp_path):
    repo.git("remote", "set-url", "origin", str(Repo.create(tmp_path / "new", "--bare").root))
    code, said = push(repo, "origin", "main")
    assert (code, "old.py" in said) == (1, True)


def test_every_ref_is_reviewed_checked_out_or_not(repo, remote):
    repo.git("checkout", "-qb", "bad")
    repo.commit({"a.py": BUGGY})
    repo.git("checkout", "-q", "main")
    repo.commit({"b.py": CLEAN})
    code, said = push(repo, "origin", "main", "bad")
    assert (code, "1 outgoing commit for bad" in said) == (1, True)


def test_a_force_push_and_merged_work(repo, remote):
    repo.git("checkout", "-qb", "topic")
    repo.commit({"a.py": CLEAN})
    push(repo, "origin", "topic")
    repo.git("checkout", "-q", "main")
    repo.commit({"theirs.py": BUGGY + LEAK})
    push(repo, "--no-verify")
    repo.git("checkout", "-q", "topic")
    repo.git("merge", "-q", "--no-edit", "main")
    repo.commit({"b.py": CLEAN})
    assert push(repo, "origin", "topic") == (0, "")
    repo.git("rebase", "-q", "main")
    assert push(repo, "--force", "origin", "topic") == (0, "")
    repo.stage({"b.py": BUGGY})
    repo.git("commit", "-q", "--amend", "--no-edit")
    assert push(repo, "--force", "origin", "topic")[0] == 1


@pytest.mark.parametrize(
    "files", [{"my keys.py": LEAK}, {"clé.pem": private_key()}, {"vendor/a.js": LEAK}]
)
def test_a_secret_that_a_later_commit_removed_blocks(repo, remote, files):
    leaky = repo.commit(files)
    repo.commit(dict.fromkeys(files))
    code, said = push(repo)
    assert (code, f"{leaky[:10]}:" in said, TOKEN in said) == (1, True, False)


def test_a_secret_is_reported_once_and_can_be_ignored_later(repo, remote):
    repo.commit({"a.py": LEAK})
    repo.commit({"a.py": None, "b.py": LEAK})
    said = push(repo)[1]
    assert said.count("[CRITICAL]") == 1
    rule = said.partition("secrets/")[2].split()[0]
    repo.commit({"b.py": f"# diffproof: ignore[{rule}]\n{LEAK}"})
    assert push(repo) == (0, "")


def test_a_secret_in_the_message_of_a_commit_or_a_tag_blocks(repo, remote):
    repo.git("tag", "-am", f"Release with {TOKEN}", "v1")
    assert push(repo, "origin", "v1")[0] == 1
    repo.commit({"a.py": CLEAN}, f"Log in with {TOKEN}")
    code, said = push(repo)
    assert (code, "in a message" in said) == (1, True)


def test_the_wrapper_reviews_once_and_other_hooks_still_get_the_refs(repo, remote):
    repo.run("hooks", "uninstall")
    executable(repo.root / ".git/hooks/pre-push", '#!/bin/sh\necho "theirs $1 $(cat)"\n')
    repo.run("hooks", "install")
    repo.stage({"a.py": CLEAN})
    repo.git("commit", "-qm", "Add the total")
    with ModelServer(nothing_found) as server:
        done = repo.run("push", "-q", env=use_model(server) | {"DIFFPROOF_CACHE": "false"})
    assert lenses_asked(server) == ["general", "test-gap"]
    assert "score 10/10" in done.stdout
    assert (done.stdout + done.stderr).count("theirs origin refs/heads/main") == 1
    assert remote.git("rev-parse", "main") == repo.git("rev-parse", "main")


def test_test_gaps_are_added_to_the_lenses_of_fan_out(repo, remote):
    repo.commit({"a.py": CLEAN})
    with ModelServer(nothing_found) as server:
        repo.run("push", "--mode", "fan-out", env=use_model(server))
    assert {"security", "test-gap"} <= set(lenses_asked(server))


@pytest.mark.parametrize("args", [[], ["--quiet"], ["--no-verify"], ["-u", "origin", "HEAD:new"]])
def test_the_wrapper_stops_a_bug_with_no_hook(repo, remote, args):
    repo.run("hooks", "uninstall")
    before = remote.git("for-each-ref")
    repo.commit({"a.py": BUGGY})
    done = repo.run("push", *args)
    assert (done.returncode, "stopped the push" in done.stderr) == (1, True)
    assert remote.git("for-each-ref") == before


def test_an_outage_only_warns(repo, remote):
    repo.commit({"a.py": CLEAN})
    with ModelServer(lambda request: Failure(401)) as server:
        done = repo.run("push", env=use_model(server))
    assert (done.returncode, "INCOMPLETE" in done.stderr) == (0, True)


def test_no_review_bypasses_the_hook_and_is_recorded(repo, remote):
    head = repo.commit({"a.py": BUGGY})
    assert repo.run("push", "--no-review", "origin", "main").returncode == 0
    assert remote.git("rev-parse", "main") == head
    [bypass] = json.loads(repo.run("hooks", "status", "--output", "json").stdout)["bypasses"]
    assert (bypass["head"], bypass["command"]) == (head, "git push origin main")
    assert head[:10] in repo.run("hooks", "status").stdout


def test_advisory_is_recorded_and_lets_no_secret_out(repo, remote):
    head = repo.commit({"a.py": BUGGY})
    assert repo.run("push", "--advisory").returncode == 0
    assert head[:10] in repo.run("hooks", "status").stdout
    repo.commit({"b.py": LEAK})
    assert repo.run("push", "--advisory").returncode == 1
    assert remote.git("rev-parse", "main") == head


def test_gits_own_refusal_is_passed_on(repo, remote):
    done = repo.run("push", "origin", "typo")
    assert (done.returncode, "typo" in done.stderr) == (2, True)
    assert repo.run("push").returncode == 0
