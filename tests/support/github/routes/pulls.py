"""Pull requests and their reviews."""

import re

from support.github.repos import Thread, user
from support.github.routing import Refusal, route, sized

PULL = "/repos/{owner}/{repo}/pulls/{pull_number}"
HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@route(f"GET {PULL}")
def get_pull(call):
    assert "diff" not in call.headers["Accept"], "GitHub refuses large diffs: take them from git."
    return call.pull.json()


@route(f"POST {PULL}/reviews", needs="pull_requests")
def create_review(call):
    pull, review, login = call.pull, call.body, call.identity.login
    if review["event"] != "COMMENT" and login == pull.author:
        raise Refusal(422, "Unprocessable Entity", ["Can not approve your own pull request"])
    sized(review["body"])
    comments = review.get("comments", [])
    for comment in comments:
        sized(comment["body"])
        check_anchor(pull, review.get("commit_id") or pull.head, comment)
    for comment in comments:
        pull.threads.append(Thread({k: v for k, v in comment.items() if k != "body"}, []))
        pull.comment(login, comment["body"], pull.threads[-1])
    pull.reviews.append(review)
    return {"id": next(call.github.ids), "user": user(login), "state": "COMMENTED"}


def check_anchor(pull, commit, comment):
    """One comment that is not within one hunk of the usual diff loses the whole review."""
    git, span = pull.repo.bare.git, f"{pull.base}...{commit}"
    renames = git("diff", "-M", "--name-status", "--diff-filter=R", "-z", span).split("\0")
    sources = dict(zip(renames[2::3], renames[1::3], strict=True))
    paths = {comment["path"], sources.get(comment["path"], comment["path"])}
    diff = git("--literal-pathspecs", "diff", "-M", span, "--", *paths)
    column = 0 if comment.get("side") == "LEFT" else 2
    sides = [(int(hunk[column]), int(hunk[column + 1] or 1)) for hunk in HUNK.findall(diff)]
    line, start = comment["line"], comment.get("start_line")
    hunk = next((range(a, a + n) for a, n in sides if a <= line < a + n), None)
    if hunk is None:
        problem = "line must be part of the diff"
    elif start is not None and not (start in hunk and start < line and "start_side" in comment):
        problem = "start line must be part of the same hunk as the line."
    else:
        return
    raise Refusal(422, "Unprocessable Entity", [f"Pull request review thread {problem}"])
