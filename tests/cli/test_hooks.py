"""Hooks, through real `git commit` runs."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from support.hooked import BUGGY, CLEAN, TOKEN, attempt, executable, use_model
from support.model_server import Failure, ModelServer
from support.repos import DIFFPROOF, Repo, need


@pytest.fixture
def hooked(repo):
    repo.commit({"a.py": CLEAN})
    assert repo.run("hooks", "install").returncode == 0
    return repo


def commit(repo, *args, **env):
    return attempt(repo, "commit", "-q", "-m", "Add the total", *args, **env)


def snapshot(folder):
    files = (file for file in folder.glob("hooks*/*"))
    return {f: (f.is_symlink() and f.readlink(), f.read_bytes(), f.stat().st_mode) for f in files}


def states(repo):
    hooks = json.loads(repo.run("hooks", "status", "--output", "json").stdout)["hooks"]
    return [hook["name"] for hook in hooks if hook["state"] == "installed"]


def test_a_clean_commit_is_silent_and_a_bug_is_stopped_with_a_bare_path(hooked):
    hooked.stage({"b.py": CLEAN})
    assert commit(hooked, PATH="/usr/bin:/bin") == (0, "")
    hooked.stage({"c.py": BUGGY})
    code, said = commit(hooked, PATH="/usr/bin:/bin")
    assert code == 1
    assert "`missing` is not defined" in said


def test_only_what_git_is_about_to_commit_is_reviewed(hooked):
    hooked.stage({"b.py": CLEAN, "c.py": BUGGY})
    assert commit(hooked, "b.py")[0] == 0
    assert hooked.git("diff", "--cached", "--name-only") == "c.py"
    assert commit(hooked, "--amend")[0] == 1
    hooked.git("rm", "-qf", "c.py")
    hooked.write({"a.py": BUGGY})
    assert commit(hooked, "--amend")[0] == 0
    assert commit(hooked, "-a")[0] == 1
    assert hooked.git("status", "--short") == " M a.py"


def test_a_merge_is_judged_by_what_the_person_wrote(repo):
    repo.commit({"a.py": "x = 1\n"})
    repo.git("checkout", "-qb", "theirs")
    repo.commit({"a.py": "x = 2\n" + BUGGY, "b.py": BUGGY})
    repo.git("checkout", "-q", "main")
    repo.commit({"a.py": "x = 3\n"})
    repo.run("hooks", "install")
    repo.git("merge", "theirs", check=False)
    assert commit(repo, "-a")[0] == 1
    repo.stage({"a.py": "x = unknown\n" + BUGGY})
    code, said = commit(repo)
    assert (code, "`unknown`" in said, "`missing`" in said) == (1, True, False)
    repo.stage({"a.py": "x = 5\n" + BUGGY})
    assert attempt(repo, "commit", "-q", "--no-edit") == (0, "")


def test_earlier_hooks_keep_running_and_come_back_unchanged(repo):
    hooks = repo.root / ".git/hooks"
    dispatcher = '#!/bin/sh\n. "$(dirname "$0")/shared.sh"\n'
    executable(repo.root / "dispatch", dispatcher)
    (hooks / "shared.sh").write_text('echo "ran $(basename "$0") $1"; [ ! -e refuse ]\n')
    (hooks / "pre-commit").symlink_to("../../dispatch")
    executable(hooks / "commit-msg", dispatcher)
    (hooks / "pre-push").write_text("#!/bin/sh\nexit 1\n")
    before = snapshot(hooks.parent)
    assert [repo.run("hooks", "install").returncode for _ in range(2)] == [0, 0]
    repo.stage({"a.py": CLEAN})
    assert commit(repo) == (0, "ran pre-commit \nran commit-msg .git/COMMIT_EDITMSG\n")
    repo.stage({"refuse": ""})
    assert commit(repo)[0] == 1
    assert repo.run("hooks", "uninstall").returncode == 0
    assert snapshot(hooks.parent) == before
    assert list(hooks.parent.glob("hooks*")) == [hooks]


def test_a_hook_that_replaced_ours_is_never_lost(repo):
    hook = repo.root / ".git/hooks/pre-commit"
    executable(hook, "#!/bin/sh\necho first\n")
    repo.run("hooks", "install", "pre-commit")
    assert states(repo) == ["pre-commit"]
    executable(hook, "#!/bin/sh\necho second\n")
    assert repo.run("hooks", "install").returncode == 2
    assert "set aside" in repo.run("hooks", "uninstall").stdout
    assert "second" in hook.read_text()


def test_a_linked_worktree(repo, tmp_path):
    repo.commit({"a.py": CLEAN})
    repo.git("worktree", "add", "-qb", "topic", str(tmp_path / "linked tree"))
    linked = Repo(tmp_path / "linked tree")
    assert linked.run("hooks", "install").returncode == 0
    linked.stage({"b.py": BUGGY})
    assert commit(linked)[0] == 1
    assert '"Hooks"' in repo.run("status", "--output", "json").stdout
    assert len(states(repo)) == 4


@pytest.mark.parametrize("program", [None, "#!/bin/sh\nexit 1\n"])
def test_a_missing_or_broken_program_only_warns(hooked, tmp_path, program):
    for hook in (hooked.root / ".git/hooks").iterdir():
        hook.write_text(hook.read_text().replace(DIFFPROOF, str(tmp_path / "gone")))
    if program:
        executable(tmp_path / "gone", program)
    hooked.stage({"b.py": BUGGY})
    code, said = commit(hooked, PATH="/usr/bin:/bin")
    assert (code, "checked nothing" in said) == (0, True)


def test_an_incomplete_review_only_warns(hooked):
    hooked.stage({"b.py": CLEAN.encode("utf-16")})
    code, said = commit(hooked)
    assert (code, "INCOMPLETE" in said) == (0, True)


@pytest.mark.parametrize("where", ["repository", "user"])
def test_broken_settings_warn_and_still_stop_a_secret(hooked, home, where):
    file = {"repository": ".diffproof.toml", "user": home / ".config/diffproof/config.toml"}[where]
    hooked.write({".git/info/exclude": ".diffproof.toml"})
    hooked.stage({file: "fail_on = [", "b.py": CLEAN})
    code, said = commit(hooked)
    assert (code, "not valid TOML" in said) == (0, True)
    hooked.stage({"c.py": f'key = "{TOKEN}"\n'})
    assert commit(hooked)[0] == 1


def test_a_global_hooks_folder_is_left_alone(repo, home):
    repo.git("config", "--global", "core.hooksPath", "~/hooks")
    done = repo.run("hooks", "install")
    assert (done.returncode, "other repositories" in done.stdout) == (1, True)
    assert not (home / "hooks").exists()
    assert not (repo.root / ".git/hooks/pre-commit").exists()


def test_the_line_advised_for_husky_works(repo):
    repo.git("config", "core.hooksPath", ".husky/_")
    executable(repo.root / ".husky/_/pre-commit", "#!/bin/sh\nsh -e .husky/pre-commit\n")
    advice = repo.run("hooks", "install", "pre-commit").stdout
    assert ".husky/pre-commit" in advice
    repo.stage({".husky/pre-commit": advice.splitlines()[-1], "a.py": BUGGY})
    assert states(repo) == ["pre-commit"]
    assert commit(repo)[0] == 1


def test_lefthook_is_told_to_pass_on_the_refs(repo):
    repo.write({"lefthook.yml": ""})
    advice = repo.run("hooks", "install", "pre-push").stdout.partition("install`:\n")[2]
    assert yaml.safe_load(advice)["pre-push"]["commands"]["diffproof"]["use_stdin"]
    repo.write({"lefthook.yml": advice})
    assert states(repo) == ["pre-push"]


def framework(repo, hooks, *args):
    repo.stage(
        {".pre-commit-config.yaml": yaml.dump({"repos": [{"repo": "local", "hooks": hooks}]})}
    )
    subprocess.run([need("pre-commit"), *args], cwd=repo.root, check=True, capture_output=True)


@pytest.mark.parametrize("ours_first", [True, False])
def test_beside_the_pre_commit_framework(repo, ours_first):
    theirs = [{"id": "theirs", "name": "theirs", "entry": "true", "language": "system"}]
    if ours_first:
        repo.run("hooks", "install")
    framework(repo, theirs, "install")
    repo.run("hooks", "install")
    framework(repo, theirs, "install")
    repo.stage({"a.py": BUGGY})
    code, said = commit(repo)
    assert (code, said.count("is not defined\n"), "theirs" in said) == (1, 1, True)
    repo.run("hooks", "uninstall")
    assert commit(repo)[0] == 0


def test_the_published_hooks_under_the_pre_commit_framework(repo, tmp_path):
    manifest = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
    subprocess.run([need("pre-commit"), "validate-manifest", manifest], check=True)
    hooks = [hook | {"language": "system"} for hook in yaml.safe_load(manifest.read_text())]
    framework(repo, hooks, "install", *(f"--hook-type={hook['stages'][0]}" for hook in hooks))
    assert len(states(repo)) == 4
    repo.git("remote", "add", "origin", str(Repo.create(tmp_path / "remote", "--bare").root))
    assert commit(repo, "-m", TOKEN)[0] == 1
    assert commit(repo)[0] == 0
    code, said = attempt(repo, "push", "origin", "main")
    assert (code, "WARNING" in said) == (0, False)
    repo.stage({"a.py": BUGGY})
    assert commit(repo)[0] == 1
    commit(repo, "--no-verify")
    code, said = attempt(repo, "push", "origin", "main")
    assert (code, "1 outgoing commit" in said) == (1, True)


def test_a_secret_in_a_message_is_stopped_even_behind_a_hash_sign(hooked):
    code, said = commit(hooked, "--allow-empty", "-m", f"# {TOKEN}")
    assert (code, TOKEN in said, "--edit --file" in said) == (1, False, True)


def test_a_message_is_drafted_only_when_none_is_given(hooked):
    with ModelServer(lambda request: "```\nAdd the total\n```") as server:
        hooked.stage({"b.py": CLEAN})
        assert attempt(hooked, "commit", "-q", "-m", "Add b", **use_model(server)) == (0, "")
        assert server.requests == []
        hooked.stage({"c.py": "answer = 42\n"})
        assert attempt(hooked, "commit", "-qv", GIT_EDITOR="true", **use_model(server)) == (0, "")
    assert "answer = 42" in server.requests[0].text
    assert hooked.git("log", "-1", "--format=%B") == "Add the total"


def test_a_failed_draft_leaves_the_message_to_the_person(hooked, tmp_path):
    executable(tmp_path / "editor", '#!/bin/sh\necho "Add b" > "$1"\n')
    hooked.stage({"b.py": CLEAN})
    with ModelServer(lambda request: Failure(401)) as server:
        editor = os.fspath(tmp_path / "editor")
        code, said = attempt(hooked, "commit", "-q", GIT_EDITOR=editor, **use_model(server))
    assert (code, "WARNING" in said) == (0, True)
