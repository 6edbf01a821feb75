import msgspec
import pytest
from msgspec.structs import replace

from diffproof.app.pulls.publication import Poster, publication
from diffproof.app.pulls.pull_review import Reviewed
from diffproof.core.finding import Citation, Finding
from diffproof.core.review import Coverage, Gap, Review
from diffproof.github.anchors import Anchor
from diffproof.github.client import Client
from diffproof.github.errors import GitHubError
from diffproof.github.host import Host
from diffproof.github.publishing import publish
from diffproof.github.pulls import Pull
from support.github.fixtures import summary_of
from support.github.repos import Thread
from support.github.server import BOT


@pytest.fixture
def pull(shop):
    return shop.open_pull({"a.py": "x = 1\n" * 200})


def finding(line, **more):
    fields = {"id": f"{line:012x}", "path": "a.py", "line": line, "end_line": line}
    fields |= {"severity": "high", "category": "correctness", "rule": "ty/x", "sources": ("ty",)}
    return Finding(**fields | {"title": f"Fault {line}", "message": f"Because of {line}."} | more)


def post(pull, findings, token=None, **more):
    """Publishes a review that has been stored, as another process would."""
    github = pull.repo.github
    fields = {"status": "failed", "score": 0, "mode": "quick", "reasons": (), "title": "a change"}
    reviewed = Reviewed(
        pull=Pull(repo=pull.repo.name, number=pull.number, base=pull.base, head=pull.head),
        review=Review(**fields | more, head=pull.head, findings=tuple(findings)),
        anchors={f.id: Anchor(f.path, f.line, f.end_line) for f in findings},
        ledger=None,
    )
    stored = msgspec.json.decode(msgspec.json.encode(reviewed), type=Reviewed)
    token = token or github.workflow_token()
    with Client(Host(github.api), lambda: token, sleep=lambda _: None) as client:
        return publish(client, publication(client.host, stored, Poster()))


def result(pull):
    notes = [len(run["annotations"]) for run in pull.repo.check_runs]
    return len(pull.reviews), len(pull.threads), len(pull.comments), notes


STEPS = ["POST .*/reviews", "POST .*/comments", "POST .*/check-runs", "PATCH .*/check-runs"]
MANY = [finding(line) for line in range(1, 121)]


@pytest.mark.parametrize("step", STEPS)
def test_a_write_whose_answer_is_lost_is_read_back(github, pull, step):
    github.fail(step, 502, after=True)
    assert post(pull, MANY).state == "published"
    assert result(pull) == (1, 10, 1, [120])


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("step", STEPS)
def test_a_crash_at_any_step_gives_one_result(github, pull, step, after):
    github.fail(step, 400, after=after)
    with pytest.raises(GitHubError):
        post(pull, MANY)
    post(pull, MANY)
    assert result(pull) == (1, 10, 1, [120])


def test_publishing_again_writes_nothing(github, pull):
    post(pull, MANY)
    github.calls.clear()
    post(pull, MANY)
    assert [call.line.split("/")[-1] for call in github.calls] == ["graphql", "check-runs"]


def test_our_comments_are_found_on_later_pages(pull):
    for number in range(210):
        pull.comment(BOT, f"Another workflow says {number}.")
    for _ in range(110):
        pull.threads.append(Thread({}, []))
        pull.comment("visitor", "Why?", pull.threads[-1])
    post(pull, [finding(1)])
    post(pull, [finding(1), finding(2)])
    assert (len(pull.comments), len(pull.threads)) == (211, 112)
    assert "Fault 2" in summary_of(pull)


def test_a_second_summary_left_by_a_race_is_removed(pull):
    post(pull, [finding(1)])
    pull.comment(BOT, summary_of(pull))
    post(pull, [finding(1)])
    assert len(pull.comments) == 1


def test_a_refused_anchor_moves_the_findings_to_the_summary(pull):
    post(pull, [finding(1), finding(900)])
    assert pull.threads == []
    assert "Because of 1." in summary_of(pull) and "Because of 900." in summary_of(pull)


def test_minor_findings_get_no_thread(pull):
    post(pull, [finding(1, severity="medium"), finding(2, severity="low")])
    assert [thread.place["line"] for thread in pull.threads] == [1]
    assert "Fault 2" in summary_of(pull)


def test_long_bodies_are_trimmed_and_keep_their_markers(pull):
    proof = Citation(kind="code", path="b.py", line=1, detail="\U0001f600" * 70_000)
    long = [replace(f, title="é" * 400, message="*" * 9000, evidence=(proof,)) for f in MANY[:14]]
    for _ in range(2):
        post(pull, long)
    assert result(pull) == (1, 10, 1, [14])
    assert "Left out to fit" in summary_of(pull) and summary_of(pull).endswith("</sub>\n")
    assert summary_of(pull).count("diffproof: failed") == 1


def test_a_finding_that_nothing_looked_for_is_not_fixed(pull):
    post(pull, [finding(1)])
    pull.push({"b.py": ""})
    post(pull, [], status="incomplete", gaps=(Gap(what="ty", reason="it timed out"),))
    assert "**Fixed**" not in pull.threads[0].body
    post(pull, [], status="passed")
    assert "**Fixed**" in pull.threads[0].body
    assert pull.threads[0].resolved_by is None  # This token may not resolve.


def test_a_finding_is_not_fixed_by_its_tool_going_missing(pull):
    covered = (Coverage("a.py", "reviewed"),)
    post(pull, [finding(1, sources=("bandit",))])
    pull.push({"b.py": ""})
    post(pull, [], coverage=covered, tools=("ty",))
    assert "**Fixed**" not in pull.threads[0].body
    post(pull, [], coverage=covered, tools=("bandit",))
    assert "**Fixed**" in pull.threads[0].body


def test_a_finding_that_goes_with_no_new_commit_is_withdrawn(pull):
    post(pull, [finding(1)])
    post(pull, [], status="passed")
    assert "**Withdrawn**" in pull.threads[0].body


@pytest.mark.parametrize("resolved_first", [False, True])
def test_a_fixed_finding_that_comes_back_is_not_buried(pull, resolved_first):
    post(pull, [finding(1)])
    pull.threads[0].resolved_by = "maintainer" if resolved_first else None
    pull.push({"b.py": ""})
    post(pull, [])
    pull.threads[0].resolved_by = "maintainer"
    pull.push({"c.py": ""})
    for _ in range(2):
        post(pull, [finding(1)])
    seen = [("**Fixed**" in thread.body, thread.resolved_by) for thread in pull.threads]
    assert seen == [(True, "maintainer"), (False, None)]


def test_findings_without_a_thread_have_their_own_heading(pull):
    post(pull, MANY[:11], notices=("A note.",))
    assert "A note.\n\n### Other findings\n\n#### High: Fault 11" in summary_of(pull)


def test_a_users_token_sets_a_status_in_place_of_a_check_run(github, shop, pull):
    post(pull, [], github.token(), status="incomplete")
    assert [(status["sha"], status["state"]) for status in shop.statuses] == [
        (pull.head, "failure")
    ]


def test_a_status_has_no_emoji(github, shop, pull):
    post(pull, [], github.token(), reasons=("\U0001f41b.py was not read",))
    assert "?.py was not read" in shop.statuses[0]["description"]


def test_a_suggestion_that_cannot_be_shown_exactly_is_not_offered(pull):
    post(pull, [finding(1, suggestion="x = '\u202e'"), finding(2, suggestion="x = '```'\n")])
    assert "suggestion\n" not in pull.threads[0].body
    assert pull.threads[1].body.endswith("````suggestion\nx = '```'\n````")
