"""Pull requests, and who may give orders on them."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import quote

from msgspec import Struct

from diffproof.core.change import Target
from diffproof.github.client import Client
from diffproof.github.errors import Denied

COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")

# Whether a user, by login, has write access to the repository in question.
MayWrite = Callable[[str], bool]


class Pull(Struct, frozen=True, kw_only=True):
    """A pull request at one head, or a merge queue's group."""

    repo: str  # "owner/name" of the base.
    number: int  # For a group, the pull request that it adds, or 0 if that is unknown.
    base: str  # Commit ids.
    head: str
    description: str = ""
    draft: bool = False
    closed: bool = False
    outside: bool = False  # From a fork or Dependabot, whose own runs get no secrets.
    queued: bool = False  # A group, which gets a check run and no comments.

    def __post_init__(self) -> None:
        # They become arguments of git.
        if not (COMMIT_ID.fullmatch(self.base) and COMMIT_ID.fullmatch(self.head)):
            raise ValueError("base and head must be full commit ids")

    def target(self) -> Target:
        return Target(
            kind="range",
            base=self.base,
            head=self.head,
            untrusted=True,
            description=self.description,
        )


def read_pull(repo: str, data: Any) -> Pull:
    """From a `pull_request` object of the API or of an event."""
    source = data["head"].get("repo", {})  # Null once a fork is deleted.
    fork = source is None or source.get("full_name", repo).lower() != repo.lower()
    author = (data.get("user") or {}).get("login")
    return Pull(
        repo=repo,
        number=int(data["number"]),
        base=data["base"]["sha"],
        head=data["head"]["sha"],
        description=f"{data.get('title') or ''}\n\n{data.get('body') or ''}".strip(),
        draft=bool(data.get("draft")),
        closed=data.get("state") == "closed",
        outside=fork or author == "dependabot[bot]",
    )


def get_pull(client: Client, repo: str, number: int) -> Pull:
    data = client.get(f"/repos/{repo}/pulls/{number}")
    # A repository that was renamed answers under its new name.
    return read_pull(data["base"]["repo"]["full_name"], data)


def writers(client: Client, repo: str) -> MayWrite:
    """Asks GitHub, once for each user: `author_association` does not tell who may write."""

    @cache
    def may_write(login: str) -> bool:
        try:
            reply = client.get(f"/repos/{repo}/collaborators/{quote(login, safe='')}/permission")
        except Denied:
            return False
        return reply["permission"] in ("admin", "write")

    return may_write


def remove_label(client: Client, pull: Pull, label: str) -> None:
    with suppress(Denied):  # Gone already, or the token is a fork's.
        path = f"/repos/{pull.repo}/issues/{pull.number}/labels/{quote(label, safe='')}"
        client.write("DELETE", path)
