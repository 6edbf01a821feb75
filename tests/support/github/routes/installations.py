"""An App's installations, as the App, one installation and a user see them."""

from datetime import UTC, datetime

from support.github import description
from support.github.repos import user
from support.github.routes.apps import app_of, signed_in_app
from support.github.routing import found, route


@route("GET /app")
def get_app(call):
    app = signed_in_app(call)
    return {"id": int(app.id), "slug": app.slug}


@route("GET /app/installations")
def list_installations(call):
    return call.page([as_json(call.github, id_) for id_ in signed_in_app(call).installations])


@route("GET /installation/repositories")
def list_repositories(call):
    return call.page([{"full_name": name} for name in sorted(call.identity.repos)], "repositories")


@route("GET /user/installations")
def list_users_installations(call):
    seen = [id_ for id_ in app_of(call.github).installations if _visible(call, id_)]
    return call.page([as_json(call.github, id_) for id_ in seen], "installations")


@route("GET /user/installations/{installation_id}/repositories")
def list_users_repositories(call):
    listed = []
    for repo in _visible(call, int(call.params["installation_id"])):
        push = repo.permissions.get(call.identity.login) in ("admin", "write")
        rights = {"admin": False, "pull": True, "push": push}
        listed.append({"full_name": repo.name, "permissions": rights})
    return call.page(listed, "repositories")


@route("GET /repos/{owner}/{repo}/pulls")
def list_pulls(call):
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    state = call.query.get("state", "open")
    pulls = [pull for pull in reversed(call.repo.pulls.values()) if state in (pull.state, "all")]
    if head := call.query.get("head"):
        pulls = [pull for pull in pulls if pull.branch == head.partition(":")[2]]
    return call.page([pull.json() | {"updated_at": now} for pull in pulls])


@route("GET /repos/{owner}/{repo}/commits")
def list_commits(call):
    start, path = call.query.get("sha", "main"), call.query.get("path")
    log = call.repo.bare.git("log", "--format=%H %an", start, "--", *filter(None, [path]))
    rows = [line.split(" ", 1) for line in log.splitlines()]
    # An author is one of several shapes, so it is filled in here, as a plain user.
    shape = description.operation("GET", "/repos/{owner}/{repo}/assignees")
    authors = description.checked_reply(shape, 200, [user(name) for _, name in rows])
    return call.page([{"sha": row[0], "author": a} for row, a in zip(rows, authors, strict=True)])


def as_json(github, id_):
    owner = min(app_of(github).installations[id_]).partition("/")[0]
    return {"id": id_, "account": {"login": owner}}


def _visible(call, id_):
    names = sorted(found(app_of(call.github).installations.get(id_)))
    repos = [call.github.repos[name.lower()] for name in names]
    return [repo for repo in repos if repo.visible_to(call.identity)]
