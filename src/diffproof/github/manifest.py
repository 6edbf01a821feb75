"""Creating a GitHub App from a manifest."""

from typing import Any
from urllib.parse import quote, urlsplit

from msgspec import Struct

from diffproof.github.client import Client
from diffproof.github.host import Host

PERMISSIONS = {
    "metadata": "read",
    "contents": "read",
    "pull_requests": "write",
    "checks": "write",
    "issues": "read",  # GitHub sends a pull request's comments only to those who have it.
    "merge_queues": "read",
}
EVENTS = ["pull_request", "pull_request_review_comment", "issue_comment", "merge_group"]


class AppCredentials(Struct, frozen=True, kw_only=True):
    """Stored as JSON: only add fields."""

    id: str = ""
    slug: str = ""
    private_key: str = ""
    webhook_secret: str = ""
    client_id: str = ""
    client_secret: str = ""

    def __repr__(self) -> str:
        return f"AppCredentials({self.id})"


def for_server(url: str) -> dict[str, Any]:
    return {
        "name": f"diffproof {urlsplit(url).hostname}"[:34],  # GitHub lets the owner change it.
        "url": url,
        "hook_attributes": {"url": f"{url}/webhook"},
        "redirect_url": f"{url}/setup/callback",
        "callback_urls": [f"{url}/auth/callback"],
        "public": False,
        "default_permissions": PERMISSIONS,
        "default_events": EVENTS,
    }


def form_url(host: Host, organization: str, state: str) -> str:
    """Where a browser posts the manifest."""
    owner = f"/organizations/{organization}" if organization else ""
    return f"{host.web}{owner}/settings/apps/new?state={state}"


def convert(client: Client, code: str) -> tuple[AppCredentials, str]:
    """The new App's credentials, and the address of its page."""
    app = client.write("POST", f"/app-manifests/{quote(code, safe='')}/conversions")
    made = AppCredentials(
        id=str(app["id"]),
        slug=app["slug"],
        private_key=app["pem"],
        webhook_secret=app["webhook_secret"],
        client_id=app["client_id"],
        client_secret=app["client_secret"],
    )
    return made, app["html_url"]
