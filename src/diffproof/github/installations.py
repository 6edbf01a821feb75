"""An App's installations, their repositories and their open pull requests."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from diffproof.github.client import Client
from diffproof.github.pulls import Pull, read_pull


class Installed(Struct, frozen=True):
    id: int
    account: str
    suspended: bool
    repositories: dict[str, bool] = {}  # For a user: those they see, and whether they may write.


def read_installation(data: Any) -> Installed:
    account = data.get("account") or {}
    name = account.get("login") or account.get("slug") or ""  # An enterprise has a slug.
    return Installed(int(data["id"]), name, bool(data.get("suspended_at")))


def of_app(app: Client) -> list[Installed]:
    return [read_installation(data) for data in app.pages("/app/installations")]


def of_user(user: Client) -> list[Installed]:
    found = []
    for one in map(read_installation, user.pages("/user/installations", "installations")):
        if not one.suspended:
            seen = user.pages(f"/user/installations/{one.id}/repositories", "repositories")
            rights = {r["full_name"]: bool(r.get("permissions", {}).get("push")) for r in seen}
            found.append(replace(one, repositories=rights))
    return found


def open_pulls(client: Client, repo: str, since: float) -> Iterator[Pull]:
    """Those that were last changed after `since`."""
    for data in client.pages(f"/repos/{repo}/pulls", sort="updated", direction="desc"):
        if datetime.fromisoformat(data["updated_at"]).timestamp() < since:
            return
        yield read_pull(repo, data)


def default_head(client: Client, repo: str) -> str:
    return str(client.get(f"/repos/{repo}/commits", per_page=1)[0]["sha"])
