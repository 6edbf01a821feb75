"""What CI says of a commit: checks, workflow runs and their logs."""

from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import quote

from msgspec import Struct

from diffproof.github.client import Client
from diffproof.github.errors import Denied, GitHubError

State = Literal["passed", "failed", "pending", "skipped", "cancelled", "held"]
STATES: dict[str | None, State] = {
    None: "pending",
    "pending": "pending",
    "success": "passed",
    "skipped": "skipped",
    "neutral": "skipped",
    "cancelled": "cancelled",
    "stale": "cancelled",
    "action_required": "held",
}


class Run(Struct, frozen=True, kw_only=True):
    id: int
    name: str
    workflow: int
    suite: int | None
    event: str
    branch: str
    attempt: int
    state: State
    url: str


class Check(Struct, frozen=True, kw_only=True):
    name: str
    state: State
    url: str = ""
    text: str = ""  # What it says of itself.
    run: Run | None = None  # The workflow run that it is part of.
    job: int | None = None


def checks(client: Client, repo: str, commit: str) -> list[Check]:
    """Check runs and statuses, and workflow runs whose jobs do not yet tell their state."""
    every = runs(client, repo, commit)
    latest = {(run.workflow, run.event): run for run in sorted(every, key=lambda run: run.id)}
    by_suite = {run.suite: run for run in every if run.suite}
    found = []
    for data in client.pages(f"/repos/{repo}/commits/{commit}/check-runs", "check_runs"):
        run = by_suite.get((data.get("check_suite") or {}).get("id", 0))
        if not run or run in latest.values():
            found.append(_check(data, run))
    for run in latest.values():
        told = any(check.run == run and check.state == run.state for check in found)
        if not told and run.state not in ("passed", "skipped"):
            found.append(Check(name=run.name, state=run.state, url=run.url, run=run))
    for data in client.pages(f"/repos/{repo}/commits/{commit}/status", "statuses"):
        state, url = STATES.get(data["state"], "failed"), data.get("target_url") or ""
        text = data.get("description") or ""
        found.append(Check(name=data["context"], state=state, url=url, text=text))
    return found


def runs(client: Client, repo: str, commit: str) -> list[Run]:
    listed = client.pages(f"/repos/{repo}/actions/runs", "workflow_runs", head_sha=commit)
    return [_run(data) for data in listed]


def get_run(client: Client, repo: str, run: int) -> Run:
    return _run(client.get(f"/repos/{repo}/actions/runs/{run}"))


def jobs(client: Client, repo: str, run: Run) -> list[Check]:
    listed = client.pages(f"/repos/{repo}/actions/runs/{run.id}/jobs", "jobs")
    return [_check(data, run) for data in listed]


def log_of(client: Client, repo: str, check: Check) -> str:
    """Untrusted. A check that is no job of Actions has only its own summary."""
    if check.job is None:
        return check.text
    try:
        return client.send(
            "GET", f"{client.host.api}/repos/{repo}/actions/jobs/{check.job}/logs"
        ).text
    except GitHubError as error:
        if isinstance(error, Denied) or error.status == 410:  # It never ran, or has expired.
            return check.text
        raise


def rerun(client: Client, repo: str, run: Run) -> None:
    client.write("POST", f"/repos/{repo}/actions/runs/{run.id}/rerun-failed-jobs")


def workflows(client: Client, repo: str) -> dict[str, int]:
    """The id of each active workflow, by the name of its file."""
    listed = client.pages(f"/repos/{repo}/actions/workflows", "workflows")
    return {w["path"].rpartition("/")[2]: w["id"] for w in listed if w["state"] == "active"}


def dispatch(
    client: Client, repo: str, workflow: str, ref: str, inputs: Mapping[str, str]
) -> int | None:
    """The id of the run that it starts. An older Enterprise Server refuses to be asked for it."""
    path = f"/repos/{repo}/actions/workflows/{quote(workflow, safe='')}/dispatches"
    body = {"ref": ref, "inputs": dict(inputs)} if inputs else {"ref": ref}
    try:
        reply = client.write("POST", path, {**body, "return_run_details": True})
    except GitHubError as error:
        if error.status != 422 or "return_run_details" not in error.problem:
            raise
        reply = client.write("POST", path, body)
    return int(reply["workflow_run_id"]) if reply else None


def _state(data: Any) -> State:
    return STATES.get(data["conclusion"], "failed") if data["status"] == "completed" else "pending"


def _check(data: Any, run: Run | None) -> Check:
    output = data.get("output") or {}
    return Check(
        name=data["name"],
        state=_state(data),
        url=data.get("html_url") or "",
        text="\n".join(filter(None, map(output.get, ("title", "summary", "text")))),
        run=run,
        job=data["id"] if run else None,  # A job and its check run have one id.
    )


def _run(data: Any) -> Run:
    return Run(
        id=data["id"],
        name=data.get("name") or data["path"],
        workflow=data["workflow_id"],
        suite=data.get("check_suite_id"),
        event=data["event"],
        branch=data["head_branch"] or "",
        attempt=data.get("run_attempt", 1),
        state=_state(data),
        url=data["html_url"],
    )
