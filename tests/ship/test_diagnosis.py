import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.github.ci import Check
from diffproof.ship import logs
from diffproof.ship.errors import Failure, Stopped
from diffproof.ship.failures import BY_NAME, OF_CALLS, OF_LOGS, recognise
from diffproof.ship.loop import MAX_ATTEMPTS, Budget
from diffproof.ship.waiting import verdict

CALLS = {
    "not signed in": "fatal: could not read Username for 'https://github.com'",
    "missing scope": "refusing to allow an OAuth App to update `ci.yml` without `workflow` scope",
    "no remote": "fatal: 'origin' does not appear to be a git repository",
    "no upstream": "fatal: The current branch topic has no upstream branch.",
    "rejected push": " ! [rejected]        topic -> topic (fetch first)",
    "protected branch": "remote: error: GH006: Protected branch update failed for refs/heads/x.",
    "merge conflict": "CONFLICT (content): Merge conflict in a.py",
    "nothing to commit": "nothing to commit, working tree clean",
    "pull request exists": "Validation Failed; A pull request already exists for acme:topic.",
    "rate limit": "GitHub's rate limit is spent.",
    "network error": "fatal: unable to access 'https://x/': Could not resolve host: x",
    "missing workflow": "GitHub answered 404 to POST /repos/a/b/actions/workflows/x/dispatches",
    "git is locked": "fatal: Unable to create '/a/.git/index.lock': File exists.",
}
LOGS = {
    "missing secret": "Error: NPM_TOKEN is not set",
    "formatter or lint failure": "[warn] Code style issues found in 2 files. Run Prettier to fix.",
    "stale lock file": "error: The lockfile at `uv.lock` needs to be updated, but `--locked` was",
    "flaky runner": "The hosted runner lost communication with the server.",
}
TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8xC0fR5uL7"
PIECES = st.sampled_from(
    [
        "\n",
        "\r",
        "\r\n",
        "##[error]",
        "##[group]Run ",
        "##[endgroup]",
        "\x1b[31m",
        " error ",
        "x" * 290,
    ]
)


def test_each_known_failure_is_recognised():
    assert {*CALLS, *LOGS} == set(BY_NAME)
    for table, samples in ((OF_CALLS, CALLS), (OF_LOGS, LOGS)):
        assert [recognise(text, table).name for text in samples.values()] == list(samples)
    assert recognise("FAILED tests/test_a.py::test_total - assert 1 == 2", OF_LOGS) is None


@given(st.lists(PIECES | st.text(max_size=8) | st.just(f" {TOKEN} ")), st.integers(1, 40))
def test_an_excerpt_is_short_and_holds_no_secret(pieces, times):
    cut = logs.excerpt("".join(pieces) * times)
    assert TOKEN[:12] not in cut
    assert len(cut.split("\n")) <= 2 * logs.MAX_LINES
    assert max(map(len, cut.split("\n"))) <= logs.MAX_WIDTH


@pytest.mark.parametrize("piece", ["[rejected] ", "cannot lock ref ", "unable to create '", "a"])
def test_a_long_line_is_read_without_backtracking(piece):
    line = piece * (500_000 // len(piece))
    assert not recognise(line, OF_CALLS) and not recognise(line, OF_LOGS)
    assert logs.excerpt(f"{line * 20}\n##[error]Exit 1") == "Exit 1"


@given(st.integers(0, 300), st.integers(0, 300))
def test_an_excerpt_keeps_the_failure_and_drops_other_steps(before, after):
    lines = ["##[group]Run install", "an error that was harmless", "##[group]Run pytest", "A: b"]
    lines += ["##[endgroup]", *["."] * before, "\x1b[31mKeyError: 'rate'", *["."] * after]
    lines += ["##[error]Exit 1", "##[group]Run upload", "##[error]No report"]
    cut = logs.excerpt("".join(f"2027-01-02T10:00:00.1234567Z {line}\r\n" for line in lines))
    kept = [line for line in cut.split("\n") if line not in (".", logs.GAP)]
    assert kept == ["Run pytest", "KeyError: 'rate'", "Exit 1"]


@given(st.lists(st.sampled_from(["passed", "failed", "pending", "skipped", "cancelled", "held"])))
def test_with_nothing_required_green_means_that_all_passed(states):
    checks = [Check(name=str(n), state=state) for n, state in enumerate(states)]
    assert (verdict(checks, (), ()) == "green") == (set(states) == {"passed"})
    assert verdict(checks, ["absent"], ()) != "green"


@given(st.lists(st.sampled_from("ghijklmn"), min_size=6))
def test_a_budget_allows_no_repeat_and_at_most_five_attempts(failures):
    budget, cured = Budget(), []
    with pytest.raises(Stopped):
        for number, name in enumerate(failures):
            failure = Failure("Failed.", f"{name} after {number}s")
            budget.attempt(failure, lambda failed: cured.append(failed.output[0]) or "")
    assert len(set(cured)) == len(cured) <= MAX_ATTEMPTS
