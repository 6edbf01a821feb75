"""Opening and merging pull requests, under a branch's rules and through its queue."""

from dataclasses import dataclass, field

from support.github.repos import PullRequest
from support.github.routes.graphql import root_field
from support.github.routing import Refusal, Reply, found, route, sized

REPO = "/repos/{owner}/{repo}"
PULL = f"{REPO}/pulls/{{pull_number}}"


@dataclass
class Rules:
    """Of the default branch."""

    checks: list = field(default_factory=list)
    ruleset_checks: list = field(default_factory=list)
    approvals: int = 0
    strict: bool = False
    queue: str | None = None  # What its queue does with an entry: "merges" or "drops".
    protected: bool = False
    queued: dict = field(default_factory=dict)  # Looks left, by number.
    requested: list = field(default_factory=list)


def rules(repo):
    return repo.github.state.setdefault(f"rules of {repo.name}", Rules())


def standing(pull):
    git, wanted = pull.repo.bare.git, rules(pull.repo)
    if pull.state != "open":
        return "unknown"
    if "CONFLICT" in git("merge-tree", "--write-tree", pull.base, pull.head, check=False):
        return "dirty"
    if wanted.strict and git("rev-list", f"{pull.head}..{pull.base}"):
        return "behind"
    approvals = sum(review["event"] == "APPROVE" for review in pull.reviews)
    return "blocked" if approvals < wanted.approvals else "clean"


def squash(pull):
    git = pull.repo.bare.git
    tree = git("merge-tree", "--write-tree", pull.base, pull.head)
    commit = git("commit-tree", tree, "-p", pull.base, "-m", f"{pull.title} (#{pull.number})")
    git("update-ref", f"refs/pull/{pull.number}/head", pull.head)
    git("update-ref", f"refs/heads/{pull.base_branch}", commit)
    pull.state, pull.merged = "closed", True
    return commit


@route(f"POST {REPO}/pulls", needs="pull_requests")
def create_pull(call):
    repo, body = call.repo, call.body
    if any(p.branch == body["head"] and p.state == "open" for p in repo.pulls.values()):
        raise Refusal(422, "Validation Failed", [{"message": "A pull request already exists."}])
    pull = repo.open_issue(
        PullRequest,
        title=sized(body["title"], 256),
        body=sized(body["body"]),
        branch=body["head"],
        base_branch=body["base"],
        author=call.identity.login,
        standing=standing,
    )
    return Reply(pull.json(), 201)


@route(f"PATCH {PULL}", needs="pull_requests")
def update_pull(call):
    call.pull.body = sized(call.body["body"])
    return call.pull.json()


@route(f"PUT {PULL}/merge", needs="contents")
def merge_pull(call):
    """As for an administrator, whom the rules about reviews and checks do not bind."""
    pull = call.pull
    if (method := call.body["merge_method"]) not in call.repo.merge_methods:
        kind = "Merge commits" if method == "merge" else f"{method.title()} merges"
        raise Refusal(405, f"{kind} are not allowed on this repository.")
    if call.body["sha"] != pull.head:
        raise Refusal(409, "Head branch was modified. Review and try the merge again.")
    if rules(call.repo).queue or standing(pull) in ("dirty", "unknown"):
        raise Refusal(405, "Pull Request is not mergeable")
    return {"sha": squash(pull), "merged": True}


@route(f"GET {PULL}/files")
def list_files(call):
    rows = call.repo.bare.git("diff", "--numstat", f"{call.pull.base}...{call.pull.head}")
    rows = [row.split("\t") for row in rows.splitlines()]
    return call.page([{"filename": path, "changes": int(a) + int(b)} for a, b, path in rows])


@route(f"POST {PULL}/requested_reviewers", needs="pull_requests")
def request_reviewers(call):
    if call.pull.author in call.body["reviewers"]:
        raise Refusal(422, "Review cannot be requested from pull request author.")
    rules(call.repo).requested += call.body["reviewers"] + call.body["team_reviewers"]
    return Reply(call.pull.json(), 201)


@route(f"POST {REPO}/issues/{{issue_number}}/labels", needs="pull_requests")
def add_labels(call):
    call.pull.labels = list(dict.fromkeys(call.pull.labels + call.body["labels"]))
    return [{"name": label} for label in call.pull.labels]


@route(f"GET {REPO}/branches/{{branch}}")
def get_branch(call):
    name, wanted = call.params["branch"], rules(call.repo)
    tip = call.repo.bare.git("rev-parse", "-q", "--verify", f"refs/heads/{name}", check=False)
    required = {"contexts": wanted.checks if name == "main" else []}
    return {
        "commit": {"sha": found(tip or None)},
        "protected": wanted.protected,
        "protection": {"required_status_checks": required},
    }


@route(f"PUT {REPO}/branches/{{branch}}/protection", needs="contents")
def protect(call):
    wanted = rules(call.repo)
    wanted.protected = True
    wanted.checks = (call.body["required_status_checks"] or {}).get("contexts", [])
    return {}


@route(f"GET {REPO}/rules/branches/{{branch}}")
def list_rules(call):
    checks = [{"context": name} for name in rules(call.repo).ruleset_checks]
    parameters = {"required_status_checks": checks, "strict_required_status_checks_policy": False}
    return call.page([{"type": "required_status_checks", "parameters": parameters}] * bool(checks))


def _pull_of(call, node_id):
    pulls = [pull for repo in call.github.repos.values() for pull in repo.pulls.values()]
    return found(next((pull for pull in pulls if pull.node_id == node_id), None))


@root_field
def node(call, id):
    pull = _pull_of(call, id)
    wanted = rules(pull.repo)
    if pull.number in wanted.queued:
        wanted.queued[pull.number] -= 1
        if not wanted.queued[pull.number]:
            del wanted.queued[pull.number]
            if wanted.queue == "merges":
                squash(pull)
    return {
        "__typename": "PullRequest",
        "isMergeQueueEnabled": bool(wanted.queue),
        "isInMergeQueue": pull.number in wanted.queued,
    }


@root_field
def enqueue_pull_request(call, input):
    call.require("contents")
    pull = _pull_of(call, input["pullRequestId"])
    if input["expectedHeadOid"] != pull.head or standing(pull) != "clean":
        raise Refusal(422, "Pull request is not mergeable")
    rules(pull.repo).queued[pull.number] = 3
    return {}
