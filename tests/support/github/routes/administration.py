"""New repositories, licences, labels, tags and releases."""

from support.github.routes.ci import actions
from support.github.routing import Refusal, Reply, found, route

REPO = "/repos/{owner}/{repo}"
LICENCES = {"mit": "MIT License\n\nCopyright (c) [year] [fullname]\n"}


@route("POST /user/repos", needs="contents")
@route("POST /orgs/{org}/repos", needs="contents")
def create_repository(call):
    name = f"{call.params.get('org', call.identity.login)}/{call.body['name']}"
    if name.lower() in call.github.repos:
        raise Refusal(422, "Repository creation failed.")
    repo = call.github.create_repo(name, {}, call.body.get("private", False))
    repo.bare.git("update-ref", "-d", "refs/heads/main")
    return Reply({"full_name": name}, 201)


@route("GET /licenses/{license}")
def get_licence(call):
    return {"body": found(LICENCES.get(call.params["license"]))}


def labels(repo):
    return repo.github.state.setdefault(f"labels of {repo.name}", [])


@route(f"GET {REPO}/labels")
def list_labels(call):
    return call.page([{"name": name} for name in labels(call.repo)])


@route(f"POST {REPO}/labels", needs="issues")
def create_label(call):
    if call.body["name"] in labels(call.repo):
        raise Refusal(422, "Validation Failed")
    labels(call.repo).append(call.body["name"])
    return Reply(call.body, 201)


@route(f"GET {REPO}/git/ref/{{ref}}")
def get_ref(call):
    ref = f"refs/{call.params['ref']}"
    commit = call.repo.bare.git("rev-parse", "-q", "--verify", ref, check=False)
    return {"ref": ref, "object": {"sha": found(commit or None)}}


@route(f"POST {REPO}/releases", needs="contents")
def create_release(call):
    tag, commit, ci = call.body["tag_name"], call.body["target_commitish"], actions(call.repo)
    call.repo.bare.git("tag", tag, commit)
    if job := ci.deployments.get("release"):
        ci.start("release", job, commit, tag, "release")
    return Reply({"html_url": f"{call.repo.url}/releases/tag/{tag}"}, 201)
