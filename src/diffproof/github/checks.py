"""The check run that a branch rule can require."""

from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import Struct

from diffproof.core.hashing import sha256
from diffproof.github.client import Client
from diffproof.github.errors import Denied
from diffproof.github.pulls import Pull

BATCH = 50  # Annotations in one request.

Conclusion = Literal["success", "failure", "action_required", "neutral", "cancelled", "timed_out"]


class Annotation(Struct, frozen=True, kw_only=True):
    path: str
    start_line: int
    end_line: int
    annotation_level: Literal["notice", "warning", "failure"]
    title: str
    message: str


class Check(Struct, frozen=True, kw_only=True):
    name: str
    conclusion: Conclusion
    title: str
    summary: str
    annotations: tuple[Annotation, ...] = ()


def conclude(client: Client, pull: Pull, scope: str, check: Check, url: str = "") -> None:
    """Only Apps and Actions may write check runs; any other token sets a commit status."""
    url = url or f"{client.host.web}/{pull.repo}/commit/{pull.head}"
    try:
        _check_run(client, pull, scope, check, url)
    except Denied:
        state = "success" if check.conclusion in ("success", "neutral") else "failure"
        set_status(client, pull, check.name, state, check.title, url)


def set_status(client: Client, pull: Pull, name: str, state: str, title: str, url: str) -> None:
    # GitHub refuses a description that has a four-byte character, such as an emoji.
    description = "".join(c if c <= "\uffff" else "?" for c in title[:140])
    status = {"state": state, "context": name, "description": description, "target_url": url}
    client.write("POST", f"/repos/{pull.repo}/statuses/{pull.head}", status)


def runs_named(client: Client, pull: Pull, name: str) -> Iterator[Any]:
    path = f"/repos/{pull.repo}/commits/{pull.head}/check-runs"
    return client.pages(path, "check_runs", check_name=name, filter="all")


def _check_run(client: Client, pull: Pull, scope: str, check: Check, url: str) -> None:
    """Annotations can only be appended: the same result resumes its run, another gets a new one."""
    result = msgspec.json.encode([check.conclusion, check.title, check.annotations])
    identity = f"{scope} {sha256(result)[:16]}"
    path = f"/repos/{pull.repo}/check-runs"

    def output(start: int) -> dict[str, Any]:
        batch = msgspec.to_builtins(check.annotations[start : start + BATCH])
        return {"title": check.title, "summary": check.summary, "annotations": batch}

    run = _latest(client, pull, scope, check.name)
    if run and run["external_id"] == identity:
        sent = run["output"]["annotations_count"]
    else:
        fields = {"external_id": identity, "details_url": url, "output": output(0)}
        fields |= {"status": "completed", "conclusion": check.conclusion}
        if run and run["status"] != "completed":  # The server opened it when the review began.
            client.write("PATCH", f"{path}/{run['id']}", fields)
        else:
            run = client.write("POST", path, fields | {"name": check.name, "head_sha": pull.head})
        sent = BATCH
    for start in range(sent, len(check.annotations), BATCH):
        client.write("PATCH", f"{path}/{run['id']}", {"output": output(start)})


def _latest(client: Client, pull: Pull, scope: str, name: str) -> Any:
    runs = runs_named(client, pull, name)
    ours = (run for run in runs if (run["external_id"] or "").rpartition(" ")[0] == scope)
    return max(ours, key=lambda run: run["id"], default=None)
