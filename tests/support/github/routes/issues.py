"""Issues, and the comments and labels that pull requests share with them."""

from support.github.repos import user
from support.github.routing import Reply, found, route, sized

ISSUES = "/repos/{owner}/{repo}/issues"


@route(f"POST {ISSUES}", needs="issues")
def create_issue(call):
    title, body = sized(call.body["title"], 256), sized(call.body.get("body", ""))
    issue = call.repo.open_issue(title=title, body=body, author=call.identity.login)
    return Reply({"number": issue.number, "html_url": issue.url, "title": title}, 201)


@route(f"GET {ISSUES}/{{issue_number}}/comments")
def list_comments(call):
    return call.page([_json(comment) for comment in _issue(call).comments])


@route(f"POST {ISSUES}/{{issue_number}}/comments")
def create_comment(call):
    issue = _writable(call, _issue(call))
    return Reply(_json(issue.comment(call.identity.login, sized(call.body["body"]))), 201)


@route(f"PATCH {ISSUES}/comments/{{comment_id}}")
def update_comment(call):
    _, comment = _comment(call)
    comment.body = sized(call.body["body"])
    return _json(comment)


@route(f"DELETE {ISSUES}/comments/{{comment_id}}")
def delete_comment(call):
    issue, comment = _comment(call)
    issue.comments.remove(comment)
    return Reply(status=204)


@route(f"DELETE {ISSUES}/{{issue_number}}/labels/{{name}}")
def remove_label(call):
    labels = _writable(call, _issue(call)).labels
    labels.remove(found(call.params["name"] if call.params["name"] in labels else None))
    return [{"name": label} for label in labels]


def _issue(call):
    return found(call.repo.issues.get(int(call.params["issue_number"])))


def _writable(call, issue):
    call.require("pull_requests" if issue.number in call.repo.pulls else "issues")
    return issue


def _comment(call):
    every = {c.id: (issue, c) for issue in call.repo.issues.values() for c in issue.comments}
    issue, comment = found(every.get(int(call.params["comment_id"])))
    return _writable(call, issue), comment


def _json(comment):
    return {
        "id": comment.id,
        "body": comment.body,
        "html_url": comment.url,
        "user": user(comment.author),
    }
