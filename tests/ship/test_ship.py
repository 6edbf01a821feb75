import os

import pytest

from diffproof.ship import committing, state
from support.github.fixtures import broken
from support.github.routes.ci import Job
from support.repos import Repo
from support.shipping import TAX, UNFORMATTED, run_here

BRANCH = "ship/add-tax"
LOOSE = {"notes.txt": "mine\n", "shop/__init__.py": "# half done\n"}


def assert_home_with_loose_work(desk):
    assert desk.git("branch", "--format=%(refname:short)") == "main"
    assert desk.git("rev-parse", "HEAD") == desk.remote("rev-parse", "main")
    assert desk.git("status", "--porcelain") == " M shop/__init__.py\n?? notes.txt"
    assert {path: (desk.root / path).read_text() for path in LOOSE} == LOOSE
    assert len(desk.git("worktree", "list").splitlines()) == 1


def test_a_clean_ship(desk):
    desk.run("hooks", "install")
    desk.clone.stage(TAX)
    desk.clone.write(LOOSE)
    ran = desk.installed("ship", "Add tax", "--yes")
    assert ran.code == 0, ran.text
    assert desk.landed == ["Add tax (#1)"]
    assert desk.remote("diff", "--name-only", desk.first, "main") == "shop/tax.py"
    assert desk.remote("branch", "--format=%(refname:short)") == "main"
    assert_home_with_loose_work(desk)
    assert os.environ["GITHUB_TOKEN"] not in (desk.root / ".git/config").read_text()
    (log,) = (state.folder(desk.root / ".git") / "logs").iterdir()
    assert "Merged #1" in log.read_text()
    assert "nothing to ship" in desk.run("ship", "--yes").text


def test_a_ship_that_is_killed_after_each_step_repeats_nothing(desk, killed):
    """One ship, killed again just after each thing that it does."""
    desk.clone.stage(UNFORMATTED)
    desk.clone.write(LOOSE)
    steps = ["Review passed", "Started the", "Committed", "Pushed", "Opened", "Running `ruff"]
    for step in [*steps, "Pushed", "Checks: 1 passed", "Merged"]:
        killed(step, "ship", "Add tax", "--yes")
    ran = desk.installed("ship", "Add tax", "--yes")
    assert ran.code == 0, ran.text
    assert desk.landed == ["Add tax (#1)"]
    assert len(desk.hosted.pulls) == len(desk.calls("PUT .*/merge")) == 1
    commits = desk.remote("log", "--format=%s", f"{desk.first}..refs/pull/1/head")
    assert commits.splitlines() == ["Format the code", "Add tax"]
    assert_home_with_loose_work(desk)


def test_a_failed_gate_changes_nothing(desk):
    desk.clone.write({"shop/tax.py": broken("rate")})
    ran = desk.run("ship", "Add tax", "--all", "--yes")
    assert ran.code == 1 and "--all takes in 1 file:\n  shop/tax.py" in ran.text
    assert desk.git("status", "-sb") == "## main...origin/main\n?? shop/tax.py"
    assert desk.remote("branch", "--format=%(refname:short)") == "main"


def test_an_incomplete_review_blocks(desk):
    desk.clone.stage(TAX)
    assert desk.run("ship", "--yes", "--enable-tool", "psalm", "--mode", "simple").code == 3
    assert not desk.hosted.pulls


def test_what_was_pushed_by_other_means_is_reviewed_too(desk):
    desk.propose().push({"shop/other.py": broken("rate")})
    ran = desk.run("ship", "--yes")
    assert ran.code == 1 and "shop/other.py" in ran.text and not desk.landed


def test_a_secret_in_an_earlier_commit_stops_it(desk):
    desk.clone.commit({"key.py": f"KEY = '{desk.github.token()}'\n"})
    desk.clone.commit({"key.py": None} | TAX)
    assert desk.run("ship", "--yes").code == 1
    assert desk.remote("branch", "--format=%(refname:short)") == "main"


def test_unpushed_commits_on_the_default_branch_go_by_pull_request(desk):
    desk.clone.commit(TAX, "Add tax")
    desk.clone.write(LOOSE)
    assert desk.run("ship", "--yes").code == 0
    assert desk.landed == ["Add tax (#1)"]
    assert_home_with_loose_work(desk)


def test_a_rejected_push_is_rebased(desk):
    pull = desk.propose()
    theirs = pull.push({"theirs.txt": "x\n"})
    # Their push lands between our fetch and our push.
    desk.remote("update-ref", f"refs/heads/{BRANCH}", f"{theirs}^")
    hook = desk.root / ".git/hooks/pre-push"
    race = f"git --git-dir={desk.hosted.bare.root} update-ref refs/heads/{BRANCH} {theirs}"
    hook.write_text(f'#!/bin/sh\nrm "$0"\n{race}\n')
    hook.chmod(0o755)
    desk.clone.stage({"ours.txt": "y\n"})
    desk.clone.write(LOOSE)
    ran = desk.installed("ship", "Add ours", "--yes")
    assert ran.code == 0 and "Trying again" in ran.text and "Rebased" in ran.text, ran.text
    assert desk.remote("ls-tree", "--name-only", "main") == "ours.txt\nshop\ntheirs.txt"
    assert "- Add ours" in pull.body
    assert_home_with_loose_work(desk)


def test_a_conflict_leaves_the_repository_as_it_was(desk):
    pull = desk.propose()
    desk.hosted.push({"shop/tax.py": "RATE = 5\n"})
    desk.clone.write(LOOSE)
    before = pull.head, desk.git("status", "-sb"), desk.git("rev-parse", "HEAD")
    ran = desk.installed("ship", "--yes")
    assert ran.code == 1 and "conflicts with origin/main in shop/tax.py" in ran.text
    assert before == (pull.head, desk.git("status", "-sb"), desk.git("rev-parse", "HEAD"))
    assert len(desk.git("worktree", "list").splitlines()) == 1 and not pull.merged


def test_an_amended_commit_replaces_ours_but_nobody_elses(desk):
    pull = desk.propose()
    desk.git("commit", "-q", "--amend", "-m", "Add a tax")
    assert desk.run("ship", "--no-merge").code == 0
    assert pull.head == desk.git("rev-parse", "HEAD")
    desk.git("commit", "-q", "--allow-empty", "--author", "Ann <ann@example.com>", "-m", "Hers")
    desk.run("ship", "--no-merge")
    hers = pull.head
    desk.git("commit", "-q", "--allow-empty", "--amend", "-m", "Reworded")
    assert "other people's commits" in desk.run("ship", "--no-merge").text
    assert pull.head == hers


def test_a_branch_that_must_be_up_to_date_is_rebased(desk):
    desk.rules.strict = True
    desk.propose()
    desk.first = desk.hosted.push({"other.txt": "x\n"})
    ran = desk.run("ship", "--yes")
    assert ran.code == 0 and "Rebased onto origin/main" in ran.text
    assert desk.landed == ["Add tax (#1)"]


@pytest.mark.parametrize(
    "jobs",
    [
        {},
        {"lint": Job(), "tests": Job(lambda _: "skipped")},
        {"lint": Job(), "tests": Job(lambda _: "cancelled")},
        {"lint": Job(), "tests": Job(lambda _: "Boom", late=2, slow=5)},
    ],
    ids=["none", "skipped", "cancelled", "a fast one ends first"],
)
def test_only_checks_that_passed_are_green(desk, jobs):
    desk.ci.jobs = jobs
    desk.clone.stage(TAX)
    assert desk.run("ship", "--yes", "--grace", "0.1").code == 1
    assert desk.hosted.pulls and not desk.landed


def test_required_checks_are_waited_for_and_others_may_be_skipped(desk):
    desk.rules.checks, desk.rules.ruleset_checks = ["lint"], ["tests"]
    desk.ci.jobs |= {"tests": Job(late=7), "publish": Job(lambda _: "skipped")}
    desk.clone.stage(TAX)
    ran = desk.run("ship", "--yes")
    assert ran.code == 0 and "2 passed, 1 skipped" in ran.text


def test_from_a_second_work_tree_the_first_is_left_alone(desk, tmp_path):
    desk.git("worktree", "add", "-q", "-b", "topic", str(tmp_path / "second"))
    second = Repo(tmp_path / "second")
    second.stage(TAX)
    ran = run_here(second.root, "ship", "--yes")
    assert ran.code == 0 and "Run `git pull` there" in ran.text and len(desk.landed) == 1
    assert desk.git("rev-parse", "HEAD") == desk.first and not desk.git("status", "--porcelain")


def test_it_asks_first_and_waits_for_required_reviews(desk):
    desk.rules.approvals = 1
    pull = desk.propose()
    assert "needs a review" in desk.run("ship", "--yes").text
    pull.reviews.append({"event": "APPROVE"})
    assert "Add --yes" in desk.installed("ship").text
    assert not desk.calls("PUT .*/merge")


def test_a_push_during_the_wait_is_not_merged(desk):
    pull = desk.propose()
    desk.ci.jobs["tests"] = Job(lambda _: pull.push({"late.txt": "x\n"}) and None)
    assert "has moved since" in desk.run("ship", "--yes").text
    assert not desk.landed


@pytest.mark.parametrize(("queue", "code"), [("merges", 0), ("drops", 1)])
def test_a_merge_queue_is_joined(desk, queue, code):
    desk.rules.queue = queue
    desk.clone.stage(TAX)
    assert desk.run("ship", "--yes").code == code
    assert len(desk.landed) == 1 - code and not desk.calls("PUT .*/merge")


def test_writes_that_seem_to_fail_are_not_repeated(desk):
    desk.github.fail("POST .*/pulls$", 502, after=True)
    desk.github.fail("PUT .*/merge", 502, after=True)
    desk.clone.stage(TAX)
    assert desk.run("ship", "--yes").code == 0
    assert desk.landed == ["Update tax.py (#1)"] and len(desk.hosted.pulls) == 1


def test_a_model_writes_the_message_and_fills_the_template(desk, model):
    template = "## Summary\r\n\r\n## Risks\r\n\r\n- [ ] Tested\r\n"
    desk.on_main({".github/PULL_REQUEST_TEMPLATE.md": template})
    desk.clone.stage(TAX)
    assert desk.run("ship", "--no-merge").code == 0
    pull = desk.hosted.pulls[1]
    assert pull.title == "Charge tax on prices"
    assert pull.body.startswith("## Summary\n\n<!-- diffproof:commits -->\n- Charge tax")
    assert pull.body.endswith("## Risks\n\nPrices rise, `@everyone`.\n\n- [ ] Tested")


def test_the_remote_is_named_before_insteadof(desk):
    desk.git("config", f"url.{desk.hosted.bare.root}.insteadOf", f"{desk.hosted.url}.git")
    assert desk.propose().branch == BRANCH and not desk.github.git_calls


def test_what_is_missing_is_named_with_its_remedy(desk, monkeypatch):
    desk.clone.stage(TAX)
    with state.locked(state.folder(desk.root / ".git") / "lock", "it"):
        assert "Another diffproof run" in desk.run("ship").text
    monkeypatch.setenv("GITHUB_TOKEN", desk.github.token(writes=()))
    assert "The token may not do this" in desk.run("ship").text
    monkeypatch.setenv("GITHUB_TOKEN", "expired")
    assert "diffproof login" in desk.run("ship").text
    desk.git("remote", "remove", "origin")
    assert "diffproof init" in desk.run("ship").text


def test_no_dry_run_calls_or_changes_anything(desk, home, tmp_path):
    desk.clone.stage(TAX | {".github/workflows/deploy.yml": "on: workflow_dispatch\n"})
    desk.clone.write(LOOSE)
    (tmp_path / "steps.yml").write_text("steps:\n- run: touch made\n- ship\n")
    before = desk.snapshot(), list(home.rglob("*"))
    for line in [
        *("ship --all", "fix", "heal", "watch", "deploy", "init --labels --protect"),
        *("team reviewers --assign", "team label", "team codeowners", "pipeline ../steps.yml"),
    ]:
        ran = desk.run(*line.split(), "--dry-run")
        assert ran.code == 0 and "\n1. " in ran.text, ran.text
    assert "notes.txt, shop/__init__.py, shop/tax.py" in desk.run("ship", "--all", "--dry-run").text
    assert before == (desk.snapshot(), list(home.rglob("*")))
    assert not desk.github.calls and not desk.github.git_calls


def test_status_shows_the_branch_its_pull_request_checks_and_reviews(desk):
    pull = desk.propose(UNFORMATTED)
    text = desk.run("status", "--output", "json").text
    for part in (
        f"{BRANCH}: 0 staged",
        pull.url,
        "1 failed",
        "diffproof fix",
        "passed, 0 findings",
    ):
        assert part in text
    desk.github.fail("GET .*/pulls", 401)
    assert desk.run("status").code == 0


def test_a_closed_pull_request_is_not_opened_again_and_merged(desk):
    desk.propose().state = "closed"
    ran = desk.run("ship", "--yes")
    assert ran.code == 1 and "was closed" in ran.text
    assert len(desk.hosted.pulls) == 1 and not desk.landed


def test_no_other_remote_stands_in_for_origin(desk, tmp_path):
    desk.git("remote", "rename", "origin", "upstream")
    desk.git("remote", "add", "origin", str(tmp_path / "private.git"))
    desk.clone.stage(TAX)
    assert "`origin` does not name" in desk.run("ship", "--yes").text
    assert not desk.github.calls and not desk.github.git_calls
    desk.git("remote", "remove", "origin")
    assert desk.run("ship", "--yes").code == 0


def test_a_hook_that_refuses_is_told_with_its_command(desk):
    desk.clone.write({".git/hooks/pre-commit": "#!/bin/sh\necho Not today; exit 1\n"})
    (desk.root / ".git/hooks/pre-commit").chmod(0o755)
    desk.clone.stage(TAX)
    assert "`git commit` failed.\nNot today" in desk.run("ship").text


def test_accents_do_not_split_a_branchs_name():
    assert committing.branch_name("Añadir Größe") == "ship/anadir-grosse"
