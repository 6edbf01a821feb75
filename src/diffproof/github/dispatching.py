"""Starting a workflow run, and clearing up after one."""

from msgspec import Struct

from diffproof.github.client import Client
from diffproof.github.errors import GitHubError


class Described(Struct, frozen=True, kw_only=True):
    id: int
    name: str  # "owner/name", as GitHub spells it today.
    private: bool
    default_branch: str


def describe(client: Client, repo: str) -> Described:
    data = client.get(f"/repos/{repo}")
    return Described(
        id=data["id"],
        name=data["full_name"],
        private=data["private"],
        default_branch=data["default_branch"],
    )


def dispatch(client: Client, repo: Described, workflow: str) -> int:
    """The id of a new run on the default branch. It gets no inputs, since they are not secret."""
    path = f"/repos/{repo.name}/actions/workflows/{workflow}/dispatches"
    reply = client.write("POST", path, {"ref": repo.default_branch, "return_run_details": True})
    if not reply:
        raise GitHubError(204, "This GitHub does not say which run a dispatch started.")
    return int(reply["workflow_run_id"])


def workflow_ref(repo: Described, workflow: str) -> str:
    """How the identity token of such a run names its workflow."""
    return f"{repo.name}/.github/workflows/{workflow}@refs/heads/{repo.default_branch}"


def delete_artifacts(client: Client, repo: str, run: str) -> None:
    for artifact in list(client.pages(f"/repos/{repo}/actions/runs/{run}/artifacts", "artifacts")):
        client.write("DELETE", f"/repos/{repo}/actions/artifacts/{artifact['id']}")
