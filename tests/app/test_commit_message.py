import pytest
from hypothesis import HealthCheck, given, settings

from diffproof.app.commits.commit_message import review_message
from diffproof.app.options import Options
from support.hooked import TOKEN
from support.hostile import hostile

SCISSORS = "# ------------------------ >8 ------------------------\n"


def rules(repo, text, **flags):
    repo.write({"message": text})
    review = review_message(repo.root, repo.root / "message", Options(flags=flags))
    return [finding.rule.removeprefix("message/") for finding in review.findings]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Round the total once\n\n# wip\n", []),
        ("\ufeff\r\nRound the total once\r\n", []),
        ("修复总额的舍入", []),
        ("\n# Please enter a message\n", ["empty"]),
        ("\nSigned-off-by: A <a@example.com>\n", ["empty"]),
        ("WIP.", ["vague"]),
        ("fix: minor changes", ["vague"]),
        ("Round " * 13, ["long-subject"]),
        (f'Revert "{"Round " * 13}"', []),
        (f"Drop the key\n{SCISSORS}-key = '{TOKEN}'\n", []),
        (f"Drop the key\r\n{SCISSORS.strip()}\r\n-key = '{TOKEN}'\r\n", []),
    ],
)
def test_wording(repo, text, expected):
    assert rules(repo, text) == expected


@pytest.mark.parametrize(
    ("subject", "fits"),
    [
        ("feat(cart)!: round once", True),
        ("Fix: round once", True),
        ("fix:\xa0round once", True),
        ("Merge branch 'topic'", True),
        ("fixup! Round once", True),
        ("Round once", False),
        ("Merge the two carts", False),
        ("cart: round once", False),
    ],
)
def test_conventional_commits(repo, subject, fits):
    assert rules(repo, subject, conventional_commits=True) == ([] if fits else ["conventional"])


def test_another_comment_character(repo):
    repo.git("config", "core.commentChar", ";")
    assert (rules(repo, "; A comment"), rules(repo, "#12 Round once")) == (["empty"], [])


def test_with_no_editor_git_keeps_what_is_below_the_scissors(repo, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", ":")
    [rule] = rules(repo, f"Drop the key\n{SCISSORS}-key = '{TOKEN}'\n")
    assert rule.startswith("secrets/")


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(hostile, hostile)
def test_no_text_around_a_secret_hides_it(repo, before, after):
    text = f"{before}\nUse {TOKEN} {after}".encode(errors="replace").decode()
    assert any(rule.startswith("secrets/") for rule in rules(repo, text))


def test_the_flag_fails_on_a_secret_and_never_shows_it(repo):
    repo.write({"message": f"Log in with {TOKEN} {'and more ' * 8}"})
    report = repo.review("--commit-msg", "message")
    assert (report["exit"], report["findings"][0]["category"]) == (1, "secret")
    assert TOKEN not in str(report)
