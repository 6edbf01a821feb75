"""Which GitHub we talk to, and how its repositories and pull requests are named."""

import os
import re
from urllib.parse import urlsplit

from msgspec import Struct

from diffproof.core.errors import UsageError
from diffproof.workspace.repository import Repository

DEFAULT_API = "https://api.github.com"
NAME = r"\w[\w.-]*/(?!\.\.?(?:/|$))[\w.-]+?"
REMOTE = re.compile(
    rf"(?:[\w+]+://)?(?:[^/]*@)?([^/:@]+)(?::\d+)?[:/]({NAME})(?:\.git)?/*", re.ASCII
)
PULL_URL = re.compile(
    rf"(?:https?://)?(?:www\.)?([^/]+)/({NAME})/pull/(\d{{1,10}})(?:[/?#].*)?",
    re.ASCII | re.IGNORECASE,
)
API_URL = re.compile(r"https?://(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?(?::(\d{1,5}))?(?:/[\w./-]*)?")


class Host(Struct, frozen=True):
    """The only place that a token is ever sent."""

    api: str

    @property
    def web(self) -> str:
        """Enterprise Server has its API under /api/v3; the others, on an `api.` host."""
        if self.api.endswith("/api/v3"):
            return self.api.removesuffix("/api/v3")
        return self.api.replace("://api.", "://", 1)

    @property
    def graphql(self) -> str:
        return f"{self.api.removesuffix('/v3')}/graphql"

    @property
    def name(self) -> str:
        return urlsplit(self.web).netloc.lower()

    def clone_url(self, repo: str) -> str:
        return f"{self.web}/{repo}.git"

    def repo_of(self, remote_url: str) -> str | None:
        """`owner/name`, if a git remote is on this host."""
        found = REMOTE.fullmatch(remote_url)
        ours = urlsplit(self.web).hostname
        return found[2] if found and found[1].lower() in (ours, f"ssh.{ours}") else None


def configured_host() -> Host:
    api = os.environ.get("GITHUB_API_URL", "").strip().rstrip("/") or DEFAULT_API
    found = API_URL.fullmatch(api)
    if not found or int(found[1] or 0) > 65_535:
        raise UsageError("GITHUB_API_URL is not a URL.", "Write it as https://HOST/api/v3.")
    return Host(api)


def remote_repos(host: Host, repository: Repository, first: str = "origin") -> list[str]:
    """The repositories that a clone's remotes name, before any `insteadOf`."""
    rows = sorted(repository.remotes(), key=lambda row: (row[0] != first, row[0] != "origin"))
    return [repo for _, url in rows if (repo := host.repo_of(url))]


def repo_of_clone(host: Host, repository: Repository | None, first: str = "origin") -> str:
    if repository and (repos := remote_repos(host, repository, first)):
        return repos[0]
    raise UsageError(
        f"This folder is not a clone of a repository on {host.name}.",
        "Change to one, or name a pull request by its URL. For Enterprise, set GITHUB_API_URL.",
    )


def read_reference(host: Host, reference: str, repository: Repository | None) -> tuple[str, int]:
    """The repository and number of a pull request that the user names by number or URL."""
    reference = reference.strip()
    if number := re.fullmatch(r"#?([0-9]{1,10})", reference):
        # In the clone of a fork, pull requests live upstream.
        return repo_of_clone(host, repository, "upstream"), int(number[1])
    if not (url := PULL_URL.fullmatch(reference)):
        raise UsageError(
            f"'{reference}' does not name a pull request.",
            f"Give its number, or {host.web}/OWNER/NAME/pull/NUMBER.",
        )
    if url[1].lower() != host.name:
        raise UsageError(
            f"That pull request is on {url[1]}, but the configured GitHub is {host.name}.",
            "If you trust that host with your token, set GITHUB_API_URL to its API.",
        )
    return url[2], int(url[3])
