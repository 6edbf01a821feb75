import json
from pathlib import Path

import pytest

from support.github.fixtures import broken, summary_of
from support.github.server import WORKFLOW_WRITES
from support.github.workflow import comment_event, merge_group_event, pull_event, run_action

CLEAN = {"shop/tax.py": "RATE = 0.2\n"}


def states(pull):
    """Each thread's undefined name, and whether it is marked as fixed."""
    names = ("alpha", "beta", "gamma")
    return [(next(n for n in names if n in t.body), "**Fixed**" in t.body) for t in pull.threads]


def test_open_push_fix_force_push_and_rerun(shop):
    pull = shop.open_pull({"shop/new.py": broken("alpha")})

    def run(action):
        done = run_action(pull_event(pull, action), writes=WORKFLOW_WRITES | {"contents"})
        assert shop.check_runs[-1]["head_sha"] == pull.head
        assert len(shop.check_runs[-1]["annotations"]) == int(done.outputs["findings-count"])
        return done

    assert run("opened").exit == 1
    assert states(pull) == [("alpha", False)]

    pull.push({"shop/new.py": broken("beta", "alpha")})
    run("synchronize")
    assert states(pull) == [("alpha", False), ("beta", False)]

    pull.push({"shop/new.py": broken("beta")})
    run("synchronize")
    assert states(pull) == [("alpha", True), ("beta", False)]
    assert [bool(thread.resolved_by) for thread in pull.threads] == [True, False]
    assert "alpha" not in summary_of(pull)

    shop.push({"README": "The base moves on.\n"})
    pull.push({"shop/new.py": broken("gamma", "alpha")}, force=True)
    for _ in range(2):
        done = run("synchronize")
        assert states(pull) == [("alpha", False), ("beta", True), ("gamma", False)]
        assert [bool(thread.resolved_by) for thread in pull.threads] == [False, True, False]
        assert (len(pull.reviews), len(pull.comments), len(shop.check_runs)) == (3, 1, 4)
    assert "alpha" in summary_of(pull) and "gamma" in summary_of(pull)
    assert done.outputs["review-url"] == pull.comments[0].url

    pull.push({"shop/new.py": "RATE = 0.2\n"})
    done = run("synchronize")
    assert (done.exit, done.outputs["status"], done.outputs["gate"]) == (0, "passed", "pass")
    assert shop.check_runs[-1]["conclusion"] == "success"


def test_ten_comments_take_six_calls(github, shop):
    pull = shop.open_pull({"shop/new.py": broken(*(f"name{n}" for n in range(12)))})
    done = run_action(pull_event(pull))
    assert (len(pull.reviews), len(pull.threads), len(github.calls)) == (1, 10, 6)
    assert all(f"name{n}" in summary_of(pull) and f"name{n}" in done.summary for n in range(12))
    sarif = json.loads(Path(done.outputs["sarif-file"]).read_text())
    assert len(sarif["runs"][0]["results"]) == 12


def test_a_shallow_checkout_far_from_the_merge_base_gives_the_heads_lines(shop):
    shop.push({"shop/long.py": "A = 1\n" + "\n" * 9 + "B = 2\n"})
    pull = shop.open_pull({"shop/long.py": "A = 1\n" + "\n" * 9 + "B = alpha\n"})
    tip = shop.push({"shop/long.py": "Z = 0\nY = 0\nA = 1\n" + "\n" * 9 + "B = 2\n"})
    for _ in range(70):
        tip = shop.bare.git("commit-tree", f"{tip}^{{tree}}", "-p", tip, "-m", "Later")
    shop.bare.git("update-ref", "refs/heads/main", tip)
    done = run_action(pull_event(pull))
    assert [thread.place["line"] for thread in pull.threads] == [11]
    assert done.checkout.git("status", "--porcelain") == ""


def test_a_finding_in_an_untouched_file_stands_at_its_cause(shop):
    pull = shop.open_pull({"shop/prices.py": "def sum_up(items):\n    return sum(items)\n"})
    run_action(pull_event(pull))
    (thread,) = pull.threads
    assert (thread.place["path"], thread.place["line"]) == ("shop/prices.py", 1)
    assert f"{shop.url}/blob/{pull.head}/shop/cart.py#L1" in thread.body


def test_a_change_too_large_for_githubs_diff(shop):
    notes = {f"notes/{n}.txt": "".join(f"{n} {i}\n" for i in range(70)) for n in range(310)}
    pull = shop.open_pull(notes | {"shop/new.py": broken("alpha")})
    done = run_action(pull_event(pull))
    assert "Reviewed 311 files" in done.summary
    assert states(pull) == [("alpha", False)]


def test_a_fork_gets_the_job_summary_and_annotations(shop):
    pull = shop.open_pull({"shop/a,b.py": broken("alpha")}, fork=True, author="visitor")
    done = run_action(pull_event(pull))
    assert (done.exit, done.outputs["review-url"]) == (1, "")
    assert "::error file=shop/a%2Cb.py,line=2,endLine=2,title=" in done.log
    assert "alpha" in done.summary
    assert (pull.comments, pull.threads, shop.check_runs) == ([], [], [])


def test_a_stale_head_publishes_nothing(shop):
    pull = shop.open_pull({"shop/new.py": broken("alpha")})
    event = pull_event(pull)
    pull.push(CLEAN)
    assert "newer commit" in run_action(event).log
    assert (pull.comments, pull.threads, shop.check_runs) == ([], [], [])


def test_two_workflows_that_share_the_bot_keep_their_own_comments(shop):
    pull = shop.open_pull({"shop/new.py": broken("alpha")})
    run_action(pull_event(pull))
    run_action(pull_event(pull), name="other", disabled_tools="ruff,\nty\n")
    assert ["failed" in comment.body for comment in pull.comments] == [True, False]
    assert states(pull) == [("alpha", False)]


def test_a_finding_in_a_file_that_does_not_parse_is_not_fixed(shop):
    pull = shop.open_pull({"shop/new.py": broken("alpha")})
    run_action(pull_event(pull))
    pull.push({"shop/new.py": None, "shop/newer.py": broken("alpha") + "def oops(:\n"})
    run_action(pull_event(pull, "synchronize"))
    assert ["**Fixed**" in thread.body for thread in pull.threads] == [False, False]


def test_renaming_the_workflow_keeps_its_comments(shop):
    pull = shop.open_pull({"shop/new.py": broken("alpha")})
    run_action(pull_event(pull))
    pull.push({"shop/new.py": "RATE = 0.2\n"})
    renamed = {"GITHUB_WORKFLOW_REF": "acme/shop/.github/workflows/ci.yml@refs/pull/1/merge"}
    run_action(pull_event(pull, "synchronize"), env=renamed)
    assert "passed" in summary_of(pull) and states(pull) == [("alpha", True)]


def test_the_uses_that_one_line_breaks_share_a_comment(shop):
    users = {f"shop/u{n}.py": "from shop.prices import total\n\ntotal([])\n" for n in range(12)}
    shop.push(users)
    pull = shop.open_pull({"shop/prices.py": "def sum_up(items):\n    return sum(items)\n"})
    run_action(pull_event(pull))
    assert all(path in pull.threads[0].body for path in [*users, "shop/cart.py"])
    for fixed, done in ((["shop/cart.py"], False), (users, True)):
        pull.push(dict.fromkeys(fixed, "RATE = 0.2\n"))
        run_action(pull_event(pull, "synchronize"))
        assert ["**Fixed**" in thread.body for thread in pull.threads] == [done]


@pytest.mark.parametrize("listens", [False, True])
def test_commands_are_offered_only_where_they_are_heard(shop, listens):
    events = "on: [pull_request, issue_comment]" if listens else "on: pull_request # issue_comment"
    shop.push({".github/workflows/review.yml": events})
    pull = shop.open_pull({"shop/new.py": broken("alpha")})
    run_action(pull_event(pull))
    assert ("/diffproof dismiss" in summary_of(pull)) == listens


def test_an_undefined_name_is_not_said_again_by_each_tool(shop):
    pull = shop.open_pull({"shop/new.py": broken("alpha")})
    run_action(pull_event(pull))
    body = pull.threads[0].body
    assert (body.count("`alpha`"), body.count("#L2"), "by ruff, ty" in body) == (2, 1, True)


def test_a_draft_is_skipped_until_it_is_labelled(github, shop):
    pull = shop.open_pull({"shop/new.py": broken("alpha")}, draft=True)
    done = run_action(pull_event(pull))
    assert (done.exit, done.outputs["status"], github.calls) == (0, "skipped", [])
    pull.labels += ["bug", "diffproof:review"]
    assert run_action(pull_event(pull, "labeled", label={"name": "diffproof:review"})).exit == 1
    assert pull.labels == ["bug"]


def test_a_dismissal_sticks_through_pushes_and_the_merge_queue(shop):
    pull = shop.open_pull({"shop/new.py": broken("alpha")})
    run_action(pull_event(pull))
    finding = shop.check_runs[-1]["annotations"][0]["message"].split()[-1]

    pull.comment("visitor", f"/diffproof dismiss {finding}")
    assert run_action(merge_group_event(pull)).exit == 1

    command = f"/diffproof dismiss {finding} it is injected"
    assert run_action(comment_event(pull, "maintainer", command, pull.threads[0])).exit == 0
    assert "**Dismissed**" in pull.threads[0].body
    pull.push(CLEAN)
    assert run_action(pull_event(pull, "synchronize")).exit == 0

    event = merge_group_event(pull)
    assert run_action(event).exit == 0
    check = shop.check_runs[-1]
    assert check["head_sha"] == event.payload["merge_group"]["head_sha"]
    assert (check["name"], check["conclusion"]) == ("diffproof", "success")


def test_explain_answers_once(shop):
    pull = shop.open_pull({"shop/new.py": broken("alpha")})
    run_action(pull_event(pull))
    finding = shop.check_runs[-1]["annotations"][0]["message"].split()[-1]
    event = comment_event(pull, "maintainer", f"/diffproof explain {finding[:8]}")
    run_action(event)
    run_action(event)
    _, _, answer = pull.comments
    assert "return alpha" in answer.body and f"/diffproof dismiss {finding}" in answer.body


def test_a_command_takes_no_options_and_needs_write_access(github, shop):
    pull = shop.open_pull(CLEAN)
    run_action(comment_event(pull, "visitor", "/diffproof review"))
    assert [call.method for call in github.calls] == ["GET"]
    run_action(comment_event(pull, "maintainer", f"/diffproof review --base-url {github.url}/x"))
    assert "take no options" in pull.comments[-1].body
    assert (shop.check_runs, github.git_calls) == ([], [])


def test_advisory_changes_the_exit_code_and_not_the_status(shop):
    done = run_action(pull_event(shop.open_pull({"a.py": broken("alpha")})), advisory="True")
    assert (done.exit, done.outputs["status"], done.outputs["gate"]) == (0, "failed", "fail")
    assert shop.check_runs[-1]["conclusion"] == "neutral"


def test_advisory_does_not_excuse_a_gap_beside_a_finding(shop):
    event = pull_event(shop.open_pull({"a.py": broken("alpha")}))
    run_action(event, advisory="true", coverage_report="missing")
    assert shop.check_runs[-1]["conclusion"] == "failure"


def test_an_event_may_give_the_number_once(shop):
    event = pull_event(shop.open_pull(CLEAN))
    del event.payload["pull_request"]["number"]
    assert run_action(event, "--dry-run").exit == 0
    del event.payload["number"]
    assert "it has no field 'number'" in run_action(event, "--dry-run").log


def test_a_dry_run_calls_no_api_and_ends_as_a_real_run(github, shop):
    event = pull_event(shop.open_pull({"shop/new.py": broken("alpha")}))
    dry = run_action(event, "--dry-run")
    assert github.calls == []
    assert "Would comment on shop/new.py:2" in dry.log and "alpha" in dry.summary
    real = run_action(event)
    same = ("status", "findings-count", "score", "gate", "cost-usd")
    assert [dry.exit, *map(dry.outputs.get, same)] == [real.exit, *map(real.outputs.get, same)]


def test_it_works_without_a_checkout(shop, tmp_path):
    pull = shop.open_pull({"shop/new.py": broken("alpha")})
    run_action(pull_event(pull), env={"GITHUB_WORKSPACE": tmp_path / "nothing"})
    assert states(pull) == [("alpha", False)]


def test_an_outage_of_github_never_passes(github, shop):
    github.fail("graphql", 403, "rate limit", {"Retry-After": 3600})
    done = run_action(pull_event(shop.open_pull(CLEAN)))
    assert (done.exit, done.outputs["status"], done.outputs["gate"]) == (3, "incomplete", "fail")


def test_a_run_that_cannot_finish_leaves_no_earlier_pass_standing(shop):
    pull = shop.open_pull(CLEAN)
    run_action(pull_event(pull))
    shop.push({".diffproof.toml": "ignor = []\n"})
    run_action(comment_event(pull, "maintainer", "/diffproof review"))
    assert [run["conclusion"] for run in shop.check_runs] == ["success", "failure"]
    assert "ignor" in shop.check_runs[-1]["output"]["summary"]


def test_a_dismissal_late_in_a_long_thread_counts(shop):
    pull = shop.open_pull({"shop/new.py": broken("alpha")})
    run_action(pull_event(pull))
    finding = shop.check_runs[-1]["annotations"][0]["message"].split()[-1]
    for words in [*["Why?"] * 90, f"/diffproof dismiss {finding}"]:
        pull.comment("maintainer", words, pull.threads[0])
    assert run_action(pull_event(pull)).exit == 0


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"mode": "verifed"}, "Did you mean 'verified'"),
        ({"advisory": "perhaps"}, "`advisory`"),
        ({"budget_usd": "a lot"}, "in the input `budget-usd`"),
        ({"coverage_only": "true", "coverage_report": "r"}, "a `name`"),
        ({"api_key": "k"}, "`model` is not"),
        ({"env": {"GITHUB_EVENT_NAME": "pull_request_target"}}, "Use `pull_request`"),
        ({"env": {"GITHUB_EVENT_NAME": "issue_comment"}}, "not a `issue_comment` event"),
    ],
)
def test_bad_input_is_named(shop, given, words):
    done = run_action(pull_event(shop.open_pull(CLEAN)), **given)
    assert (done.exit, done.outputs["gate"]) == (2, "fail")
    assert words in done.log


def test_the_tools_to_install_follow_the_bases_settings(shop, tmp_path):
    shop.push({".diffproof.toml": 'disabled_tools = ["bandit"]\n'})
    excuse = {".diffproof.toml": 'disabled_tools = ["shellcheck"]\n', "run.sh": "echo $1\n"}
    event = pull_event(shop.open_pull(excuse))
    log = run_action(event, "--dry-run", "--install-tools", tmp_path / "tools").log
    assert "Would install shellcheck" in log
    assert "bandit" not in log and "biome" not in log
