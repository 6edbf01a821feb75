"""A check run that shows work in progress, until a review or a failure concludes it."""

from contextlib import suppress
from typing import Any

from msgspec import Struct

from diffproof.github.checks import Conclusion
from diffproof.github.client import Client
from diffproof.github.errors import Denied
from diffproof.github.pulls import Pull


class OpenCheck(Struct, frozen=True, kw_only=True):
    pull: Pull
    name: str
    identity: str  # The scope, a space, and a name for the work.
    url: str


def show(client: Client, check: OpenCheck, title: str, summary: str) -> None:
    """May be repeated. A token that cannot write check runs sets a commit status."""
    output = {"title": title, "summary": summary}
    try:
        _write(client, check, _find(client, check), {"status": "in_progress", "output": output})
    except Denied:
        _status(client, check, "pending", title)


def close(
    client: Client, check: OpenCheck, conclusion: Conclusion, title: str, summary: str
) -> None:
    """End it without a review."""
    output = {"title": title, "summary": summary}
    fields = {"status": "completed", "conclusion": conclusion, "output": output}
    try:
        _write(client, check, _find(client, check), fields)
    except Denied:
        _status(client, check, "error", title)


def withdraw(client: Client, check: OpenCheck, title: str, summary: str) -> None:
    """Cancel it if it is open. Unlike `close`, this hides no other result on the same commit."""
    with suppress(Denied):
        if (run := _find(client, check)) and run["status"] != "completed":
            close(client, check, "cancelled", title, summary)


def _find(client: Client, check: OpenCheck) -> Any:
    path = f"/repos/{check.pull.repo}/commits/{check.pull.head}/check-runs"
    runs = client.pages(path, "check_runs", check_name=check.name, filter="all")
    return next((run for run in runs if run["external_id"] == check.identity), None)


def _write(client: Client, check: OpenCheck, run: Any, fields: dict[str, Any]) -> None:
    path = f"/repos/{check.pull.repo}/check-runs"
    if run:
        client.write("PATCH", f"{path}/{run['id']}", fields)
    else:
        about = {"name": check.name, "head_sha": check.pull.head, "external_id": check.identity}
        client.write("POST", path, about | {"details_url": check.url} | fields)


def _status(client: Client, check: OpenCheck, state: str, title: str) -> None:
    status = {"state": state, "context": check.name, "description": title[:140]}
    with suppress(Denied):
        path = f"/repos/{check.pull.repo}/statuses/{check.pull.head}"
        client.write("POST", path, status | {"target_url": check.url})
