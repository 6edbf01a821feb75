"""The Action on a pull request to which someone has posted with `review --pr --post`."""

import pytest

from support.github.fixtures import broken
from support.github.server import BOT
from support.github.workflow import pull_event, run_action
from support.model_server import ModelServer
from support.repos import diffproof

MEAN = {"shop/stats.py": "def mean(items):\n    return sum(items) / len(items)\n"}
DIVIDES = {
    "path": "shop/stats.py",
    "line": 2,
    "quote": "return sum(items) / len(items)",
    "trigger": "The list is empty.",
    "title": "It divides by zero",
    "message": "The call raises.",
    "category": "correctness",
    "severity": "high",
}


@pytest.fixture
def pull(shop):
    return shop.open_pull({"shop/new.py": broken("alpha")})


@pytest.fixture
def post(github, home):
    def run(pull, login, *flags):
        env = github.env(github.token(login))
        done = diffproof("review", "--pr", pull.url, "--post", *flags, cwd=home, env=env)
        assert "Posted to" in done.stdout, done.stderr

    return run


def in_view(pull):
    return [comment.author for comment in pull.comments if not comment.folded]


def test_a_writers_threads_are_carried_on(pull, post):
    post(pull, "maintainer")
    for _ in range(2):
        assert run_action(pull_event(pull)).exit == 1
        assert (len(pull.threads), len(pull.comments), in_view(pull)) == (1, 2, [BOT])
    assert "alpha" in pull.comments[1].body
    pull.push({"shop/new.py": "RATE = 0.2\n"})
    run_action(pull_event(pull, "synchronize"))
    assert "**Fixed**" in pull.threads[0].body


def test_two_writers_take_turns(shop, pull, post):
    shop.permissions["colleague"] = "admin"
    for login in ("maintainer", "colleague", "maintainer"):
        post(pull, login)
        assert (len(pull.threads), in_view(pull)) == (1, [login])
    assert len(pull.comments) == 2


@pytest.mark.parametrize("author", ["visitor", "maintainer[bot]"])
def test_the_same_markers_from_anyone_else_count_for_nothing(pull, post, author):
    post(pull, "maintainer")
    pull.comments[0].author = pull.threads[0].comments[0].author = author
    pull.threads[0].resolved_by = "maintainer"
    run_action(pull_event(pull))
    assert (len(pull.threads), in_view(pull)) == (2, [author, BOT])


@pytest.mark.parametrize(
    ("login", "they_found", "threads"),
    [("maintainer", [], 1), ("maintainer", [DIVIDES], 1), ("visitor", [DIVIDES], 2)],
)
def test_a_persons_review_never_stands_in_for_the_models(shop, post, login, they_found, threads):
    pull, answers = shop.open_pull(MEAN), [[DIVIDES | {"title": "No items"}], they_found]
    with ModelServer(lambda _: {"findings": answers.pop()}) as model:
        post(pull, login, "--model", "openai:test", "--base-url", model.url, "--mode", "simple")
        done = run_action(pull_event(pull), model="openai:test", base_url=model.url, mode="simple")
    assert (done.exit, done.outputs["findings-count"], answers) == (1, "1", [])
    assert len(pull.threads) == threads
