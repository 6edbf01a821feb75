"""GraphQL, run against GitHub's own schema. A field is a value, or a function of its arguments."""

from functools import cache

from graphql import GraphQLError, build_schema, execute_sync, parse, validate

from support.github.description import FOLDER
from support.github.routing import Refusal, found, route, sized

ERROR_TYPES = {403: "FORBIDDEN", 404: "NOT_FOUND", 422: "UNPROCESSABLE"}
ROOT = {}


def root_field(resolve):
    """Registers `resolve(call, **arguments)` as the query or mutation of its name."""
    first, *rest = resolve.__name__.split("_")
    ROOT[first + "".join(map(str.title, rest))] = lambda info, **args: resolve(info.context, **args)
    return resolve


@cache
def _schema():
    return build_schema(
        (FOLDER / "schema.graphql").read_text(), assume_valid=True, no_location=True
    )


@cache
def _document(query):
    document = parse(query)
    assert not (errors := validate(_schema(), document)), errors
    return document


@route("POST /api/graphql", rest=False)
def run(call):
    if not call.identity:
        raise Refusal(401, "This endpoint requires you to be authenticated.")
    document = _document(call.body["query"])
    result = execute_sync(_schema(), document, ROOT, call, call.body.get("variables"))
    errors = [_error(error) for error in result.errors or ()]
    return {"data": result.data} | ({"errors": errors} if errors else {})


def _error(error: GraphQLError):
    if not isinstance(error.original_error, Refusal):
        raise error
    return {"type": ERROR_TYPES[error.original_error.reply.status], "message": error.message}


@root_field
def repository(call, owner, name, **_):
    repo = call.find_repo(owner, name)
    return {"pullRequest": lambda _, number: _pull(call, found(repo.pulls.get(number)))}


@root_field
def update_pull_request_review_comment(call, input):
    _editable(call, input["pullRequestReviewCommentId"]).body = sized(input["body"])
    return {}


@root_field
def minimize_comment(call, input):
    _editable(call, input["subjectId"]).folded = True
    return {}


@root_field
def unminimize_comment(call, input):
    _editable(call, input["subjectId"]).folded = False
    return {}


@root_field
def resolve_review_thread(call, input):
    call.require("contents")
    found(_threads(call).get(input["threadId"])).resolved_by = call.identity.login
    return {}


@root_field
def unresolve_review_thread(call, input):
    call.require("contents")
    found(_threads(call).get(input["threadId"])).resolved_by = None
    return {}


def _pulls(call):
    return [pull for repo in call.github.repos.values() for pull in repo.pulls.values()]


def _threads(call):
    return {f"T{thread.comments[0].id}": thread for pull in _pulls(call) for thread in pull.threads}


def _editable(call, id_):
    call.require("pull_requests")
    places = (*_pulls(call), *_threads(call).values())
    return found(next((c for place in places for c in place.comments if f"C{c.id}" == id_), None))


def _pull(call, pull):
    return {
        "headRefOid": pull.head,
        "comments": _connection([_comment(call, comment) for comment in pull.comments]),
        "reviewThreads": _connection([_thread(call, thread) for thread in pull.threads]),
    }


def _thread(call, thread):
    allowed, resolved = "contents" in call.identity.writes, bool(thread.resolved_by)
    return {
        "id": f"T{thread.comments[0].id}",
        "isResolved": resolved,
        "resolvedBy": {"login": thread.resolved_by} if resolved else None,
        "viewerCanResolve": allowed and not resolved,
        "viewerCanUnresolve": allowed and resolved,
        "comments": _connection([_comment(call, comment) for comment in thread.comments]),
    }


def _comment(call, comment):
    login = comment.author.removesuffix("[bot]")  # Only REST has the suffix.
    return {
        "id": f"C{comment.id}",
        "fullDatabaseId": str(comment.id),
        "url": comment.url,
        "body": comment.body,
        "isMinimized": comment.folded,
        "viewerDidAuthor": comment.author == call.identity.login,
        "author": {"__typename": "User" if login == comment.author else "Bot", "login": login},
    }


def _connection(nodes):
    def page(_, first, after=None, **__):
        assert 1 <= first <= 100
        start = int(after or 0)
        part = nodes[start : start + first]
        cursor = str(start + len(part)) if part else None
        more = start + first < len(nodes)
        return {"nodes": part, "pageInfo": {"hasNextPage": more, "endCursor": cursor}}

    return page
