"""A repository itself: creating it, its labels and protection, its releases and its people."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from diffproof.github.client import Client
from diffproof.github.errors import Denied


def find(client: Client, path: str) -> Any:
    """None where GitHub has no such thing."""
    try:
        return client.get(path)
    except Denied as error:
        if error.status != 404:
            raise
        return None


def login(client: Client) -> str:
    return str(client.get("/user")["login"])


def create_repo(client: Client, repo: str, *, private: bool) -> None:
    owner, _, name = repo.partition("/")
    path = "/user/repos" if owner.lower() == login(client).lower() else f"/orgs/{owner}/repos"
    client.write("POST", path, {"name": name, "private": private})


def licence_text(client: Client, key: str) -> str | None:
    found = find(client, f"/licenses/{quote(key.lower(), safe='')}")
    return found["body"] if found else None


def labels(client: Client, repo: str) -> set[str]:
    return {label["name"].lower() for label in client.pages(f"/repos/{repo}/labels")}


def create_label(client: Client, repo: str, name: str, colour: str) -> None:
    client.write("POST", f"/repos/{repo}/labels", {"name": name, "color": colour})


def find_branch(client: Client, repo: str, branch: str) -> Any:
    return find(client, f"/repos/{repo}/branches/{quote(branch, safe='')}")


def protect(client: Client, repo: str, branch: str, checks: Sequence[str]) -> None:
    """Changes need a pull request and these checks. No approval, so that one person can work."""
    body = {
        "required_status_checks": {"strict": False, "contexts": checks} if checks else None,
        "required_pull_request_reviews": {"required_approving_review_count": 0},
        "enforce_admins": False,
        "restrictions": None,
    }
    client.write("PUT", f"/repos/{repo}/branches/{quote(branch, safe='')}/protection", body)


def commit_of(client: Client, repo: str, ref: str) -> str:
    return str(client.get(f"/repos/{repo}/commits", sha=ref, per_page=1)[0]["sha"])


def has_tag(client: Client, repo: str, tag: str) -> bool:
    return find(client, f"/repos/{repo}/git/ref/{quote(f'tags/{tag}', safe='')}") is not None


def create_release(client: Client, repo: str, tag: str, commit: str) -> str:
    body = {"tag_name": tag, "target_commitish": commit, "generate_release_notes": True}
    return str(client.write("POST", f"/repos/{repo}/releases", body)["html_url"])


def recent_authors(client: Client, repo: str, branch: str, path: str) -> list[str]:
    """The people behind the last commits to a file, one entry for each commit."""
    commits = client.get(f"/repos/{repo}/commits", sha=branch, path=path, per_page=20)
    authors = (commit["author"] or {} for commit in commits)
    return [author["login"] for author in authors if author.get("type") == "User"]
