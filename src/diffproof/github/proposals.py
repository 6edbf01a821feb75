"""A pull request from its author's side: opening it, what it needs, and merging it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from msgspec import Struct

from diffproof.github.client import Client
from diffproof.github.errors import Denied, GitHubError

METHODS = ("squash", "merge", "rebase")
QUEUE = """query($id: ID!) {
  node(id: $id) { ... on PullRequest { isMergeQueueEnabled isInMergeQueue } }
}"""
ENQUEUE = """mutation($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId }
}"""


class Proposal(Struct, frozen=True, kw_only=True):
    repo: str
    number: int
    node: str
    url: str
    title: str
    body: str
    author: str
    base: str  # A branch.
    head: str  # A commit.
    open: bool
    merged: bool
    draft: bool
    labels: tuple[str, ...]
    # "clean", "dirty", "behind", "blocked" and others. Lists leave it "unknown".
    standing: str

    @property
    def path(self) -> str:
        return f"/repos/{self.repo}/pulls/{self.number}"


def latest(client: Client, repo: str, branch: str) -> Proposal | None:
    """A branch's open pull request, or else its last."""
    head = f"{repo.partition('/')[0]}:{branch}"
    found = [
        _read(repo, data) for data in client.get(f"/repos/{repo}/pulls", head=head, state="all")
    ]
    return max(found, key=lambda pull: (pull.open, pull.number), default=None)


def get(client: Client, repo: str, number: int) -> Proposal:
    return _read(repo, client.get(f"/repos/{repo}/pulls/{number}"))


def create(client: Client, repo: str, branch: str, base: str, title: str, body: str) -> Proposal:
    fields = {"head": branch, "base": base, "title": title, "body": body}
    return _read(repo, client.write("POST", f"/repos/{repo}/pulls", fields))


def describe(client: Client, pull: Proposal, body: str) -> None:
    client.write("PATCH", pull.path, {"body": body})


def required_checks(client: Client, repo: str, branch: str) -> set[str]:
    """Those of branch protection and of rulesets. Reading either takes no admin."""
    name = quote(branch, safe="")
    protection = client.get(f"/repos/{repo}/branches/{name}").get("protection") or {}
    names = set((protection.get("required_status_checks") or {}).get("contexts", ()))
    with suppress(Denied):  # Private repositories on the free plan have no rulesets.
        for rule in client.pages(f"/repos/{repo}/rules/branches/{name}"):
            wanted = rule.get("parameters", {}).get("required_status_checks", ())
            names |= {check["context"] for check in wanted}
    return names


def merge(client: Client, pull: Proposal, commit: str) -> None:
    """Squashes, unless the repository forbids it. GitHub refuses a head that is not `commit`."""
    for method in METHODS:
        try:
            client.write("PUT", f"{pull.path}/merge", {"sha": commit, "merge_method": method})
            return
        except GitHubError as error:
            forbidden = error.status == 405 and "are not allowed" in error.problem
            if not forbidden or method == METHODS[-1]:
                raise


def queue_state(client: Client, pull: Proposal) -> tuple[bool, bool]:
    """Whether its base has a merge queue, and whether it is in that queue."""
    node = client.graphql(QUEUE, id=pull.node)["node"]
    return node["isMergeQueueEnabled"], node["isInMergeQueue"]


def enqueue(client: Client, pull: Proposal, commit: str) -> None:
    client.graphql(ENQUEUE, id=pull.node, head=commit)


def changed_lines(client: Client, pull: Proposal) -> dict[str, int]:
    return {file["filename"]: file["changes"] for file in client.pages(f"{pull.path}/files")}


def request_reviews(client: Client, pull: Proposal, names: Sequence[str]) -> None:
    """A team is named `org/team`."""
    people = [name for name in names if "/" not in name]
    teams = [name.partition("/")[2] for name in names if "/" in name]
    body = {"reviewers": people, "team_reviewers": teams}
    client.write("POST", f"{pull.path}/requested_reviewers", body)


def add_labels(client: Client, pull: Proposal, labels: Sequence[str]) -> None:
    client.write("POST", f"/repos/{pull.repo}/issues/{pull.number}/labels", {"labels": labels})


def _read(repo: str, data: Any) -> Proposal:
    return Proposal(
        repo=repo,
        number=data["number"],
        node=data["node_id"],
        url=data["html_url"],
        title=data["title"],
        body=data["body"] or "",
        author=(data["user"] or {}).get("login", ""),
        base=data["base"]["ref"],
        head=data["head"]["sha"],
        open=data["state"] == "open",
        merged=bool(data["merged_at"]),
        draft=bool(data.get("draft")),
        labels=tuple(label["name"] for label in data["labels"]),
        standing=data.get("mergeable_state") or "unknown",
    )
