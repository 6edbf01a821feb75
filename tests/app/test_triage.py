import pytest

from diffproof.app.options import Options
from diffproof.app.review import review
from diffproof.core.change import Target
from support.model_server import ModelServer

TWICE = "def f():\n    return missing\n\n\ndef g():\n    return missing\n"


def ids(repo):
    return {finding["line"]: finding["id"] for finding in repo.review()["findings"]}


def test_ids_survive_moved_lines_and_tell_twins_apart(repo):
    repo.write({"a.py": TWICE})
    before = ids(repo)
    repo.write({"a.py": "def e():\n    return missing\n\n\n" + TWICE.replace("    ", "  ")})
    after = ids(repo)
    assert (after[6], after[10]) == (before[2], before[6])
    assert len(set(after.values())) == 3


@pytest.mark.parametrize(
    ("lines", "still_open", "counted"),
    [
        ("a = x  # diffproof: ignore[ruff/undefined-name]\nb = y\n", [2], 1),
        ("# Diffproof: Ignore[undefined-name]\na = x\nb = y\n", [3], 1),
        ("a = x  # diffproof: ignore[other-rule]\n", [1], 1),
        ("a = x, 'diffproof: ignore[undefined-name]'\n", [1], 0),
    ],
)
def test_an_inline_ignore_silences_one_finding(repo, lines, still_open, counted):
    repo.write({"a.py": lines})
    report = repo.review()
    assert [finding["line"] for finding in report["findings"]] == still_open
    assert report["ignores_added"] == counted


def test_a_pull_request_that_ignores_its_own_blocker_needs_a_person(repo):
    base = repo.commit({"a.py": ""})
    repo.commit({"a.py": "a = x  # diffproof: ignore[undefined-name]\n"})
    statuses = [
        review(repo.root, Target(kind="range", base=base, untrusted=untrusted), Options()).status
        for untrusted in (False, True)
    ]
    assert statuses == ["passed", "needs_human"]


def test_a_pull_request_gets_the_policy_of_its_base(repo):
    base = repo.commit({"a.py": ""})
    repo.commit({"a.py": TWICE, ".diffproof.toml": 'ignore = ["*.py"]\n'})
    result = review(repo.root, Target(kind="range", base=base, untrusted=True), Options())
    assert result.status == "failed"
    assert any(".diffproof.toml" in notice for notice in result.notices)


def test_branching_from_an_old_commit_does_not_bring_back_old_policy(repo):
    lax = repo.commit({".diffproof.toml": "fail_on = []\n"})
    tip = repo.commit({".diffproof.toml": None})
    repo.git("switch", "-qc", "feature", lax)
    repo.commit({"a.py": TWICE})
    target = Target(kind="range", base=tip, untrusted=True)
    assert review(repo.root, target, Options()).status == "failed"


def test_a_dismissal_sticks_and_hides_nothing_else(repo):
    repo.write({"a.py": TWICE})
    first = ids(repo)[2]
    assert repo.run("dismiss", first).returncode == 2
    assert repo.run("dismiss", first[:6], "--reason", 'Set by "exec"').returncode == 0
    repo.write({"a.py": "\n\n" + TWICE})
    report = repo.review()
    assert [finding["line"] for finding in report["findings"]] == [8]
    assert [finding["dropped"] for finding in report["dropped"]] == ['dismissed: Set by "exec"']
    assert first in repo.run("dismiss", "list").stdout
    repo.run("dismiss", "remove", first)
    assert list(ids(repo)) == [4, 8]


def test_dismissing_one_secret_does_not_hide_the_next(repo):
    repo.write({"a.txt": "AKIA" + "Q3ZK7T2MWX5RB4LN\n"})
    repo.run("dismiss", ids(repo)[1], "--reason", "Revoked")
    assert ids(repo) == {}
    repo.write({"a.txt": "AKIA" + "W5RB4LNQ3ZK7T2MX\n"})
    assert list(ids(repo)) == [1]


@pytest.mark.parametrize(
    ("title", "severity", "hidden"),
    [
        ("Wrong scale", "medium", True),
        ("Percent is not divided", "high", True),
        ("Crash", "high", False),
    ],
)
def test_a_dismissal_survives_rewording_but_hides_no_graver_bug(repo, title, severity, hidden):
    repo.write({"a.py": "def cut(price, percent):\n    return price * percent\n"})
    found = {"path": "a.py", "line": 2, "quote": "return price * percent", "trigger": "cut(9, 5)"}
    found |= {"category": "correctness", "message": "It is wrong."}
    first = found | {"title": "Percent used as a fraction", "severity": "medium"}
    said = [first, found | {"title": title, "severity": severity}]
    with ModelServer(lambda request: {"summary": "", "findings": [said[request.number]]}) as server:
        flags = ["--mode", "simple", "--model", "openai:x", "--base-url", server.url, "--no-cache"]
        repo.run("dismiss", repo.review(*flags)["findings"][0]["id"], "--reason", "By design")
        assert len(repo.review(*flags)["findings"]) == (0 if hidden else 1)


def test_levels(repo):
    repo.write({"a.py": "# TODO: tidy\ntry:\n    print(x)\nexcept:\n    pass\n"})
    shown = {
        level: {finding["line"] for finding in repo.review("--level", level)["findings"]}
        for level in ("soft", "normal", "strict")
    }
    assert shown == {"soft": {3}, "normal": {3, 4}, "strict": {1, 3, 4}}
