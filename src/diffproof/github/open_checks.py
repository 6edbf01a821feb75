"""A check run that shows work in progress, until a review or a failure concludes it."""

from contextlib import suppress
from typing import Any

from msgspec import Struct

from diffproof.github.checks import Conclusion, runs_named, set_status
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
    _write(client, check, {"status": "in_progress"}, "pending", title, summary)


def close(
    client: Client, check: OpenCheck, conclusion: Conclusion, title: str, summary: str
) -> None:
    """End it without a review."""
    fields = {"status": "completed", "conclusion": conclusion}
    _write(client, check, fields, "error", title, summary)


def withdraw(client: Client, check: OpenCheck, title: str, summary: str) -> None:
    """Cancel it if it is open. Unlike `close`, this hides no other result on the same commit."""
    with suppress(Denied):
        if (run := _find(client, check)) and run["status"] != "completed":
            close(client, check, "cancelled", title, summary)


def _find(client: Client, check: OpenCheck) -> Any:
    runs = runs_named(client, check.pull, check.name)
    return next((run for run in runs if run["external_id"] == check.identity), None)


def _write(
    client: Client, check: OpenCheck, fields: dict[str, Any], state: str, title: str, summary: str
) -> None:
    path = f"/repos/{check.pull.repo}/check-runs"
    fields = fields | {"output": {"title": title, "summary": summary}}
    try:
        if run := _find(client, check):
            client.write("PATCH", f"{path}/{run['id']}", fields)
        else:
            about = {"name": check.name, "head_sha": check.pull.head, "external_id": check.identity}
            client.write("POST", path, about | {"details_url": check.url} | fields)
    except Denied:
        with suppress(Denied):
            set_status(client, check.pull, check.name, state, title, check.url)
