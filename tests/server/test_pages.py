"""Pages, without a browser."""

import json

import pytest

from diffproof.server.pages.highlighting import coloured
from diffproof.store.access import URL_VARIABLE
from support.github.fixtures import broken
from support.serving import diff_of


@pytest.mark.parametrize("typed", ["abc", "-1", "\u00b2", "9" * 30])
def test_a_filter_that_is_no_number_is_refused_in_words(open_app, typed):
    asked = {"params": {"pull_request": typed}, "headers": {"Accept": "text/html"}}
    answer = open_app().get("/reviews", **asked)
    assert answer.status_code == 422 and "such as 12" in answer.text and "0-9" not in answer.text


@pytest.mark.parametrize("typed", ["", " #7 ", "007"])
def test_a_number_is_taken_as_it_is_typed(open_app, typed):
    assert open_app().get("/reviews", params={"pull_request": typed}).status_code == 200


def test_a_browser_can_paste_a_diff_of_over_a_megabyte(open_app):
    browser = open_app()
    browser.post("/auth/key", data={"key": browser.headers.pop("X-API-Key")})
    sent = {"csrf": browser.get("/api/v1/me").json()["csrf"], "diff": diff_of("a", "x" * 2**21)}
    assert browser.post("/console", data=sent, follow_redirects=False).status_code == 303


def test_the_command_lines_eval_runs_are_shown(admin, repo):
    case = {"id": "one", "diff": diff_of("a.py", broken("a"))}
    case["defects"] = [{"path": "a.py", "start": 2, "end": 2}]
    repo.write({"cases.jsonl": json.dumps(case)})
    repo.run("eval", "run", "cases.jsonl", env={URL_VARIABLE: admin.service.store.url})
    (run,) = admin.get("/api/v1/evals").json()
    assert "1 of 1 defect found" in admin.get("/evals").text
    assert "Recall" in admin.get(f"/evals/{run['id']}").text


@pytest.mark.parametrize("path", ["a.js", "a.go", "A.java"])
def test_a_comment_that_is_open_at_the_end_of_a_hunk_is_read_as_one(path):
    """Otherwise each `/*` is followed to the end, which takes minutes for these lines."""
    line = "/* " * 300
    assert coloured(path, [line] * 300) == [f'<span class="c">{line}</span>'] * 300
