"""What stands in for GitHub's API in a dry run."""

from pathlib import Path
from typing import Any

from diffproof.action import runner
from diffproof.app.options import Options
from diffproof.app.pulls.connection import reachable_host
from diffproof.core.errors import UsageError
from diffproof.github.fetching import Remote, fetch_pull, is_connected, is_shallow
from diffproof.github.publishing import Publication, ids_of
from diffproof.github.pulls import MayWrite, Pull
from diffproof.github.triggers import Trigger
from diffproof.workspace.repository import Repository, require_repository

INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")


def writers(payload: Any) -> MayWrite:
    """A guess from the event, which is good enough where nothing is posted."""
    return lambda _: payload["comment"].get("author_association") in INSIDERS


def local_pull(workspace: Path, trigger: Trigger) -> Pull:
    """A comment's event does not name the pull request's commits."""
    repository, ref = require_repository(workspace), f"pull/{trigger.number}/head"
    head = repository.find_commit(ref)
    if not head:
        raise UsageError(
            f"A dry run of a comment needs refs/{ref}.",
            f"Run `git fetch origin refs/{ref}:refs/{ref}`.",
        )
    base = repository.commit(repository.default_branch() or "HEAD")
    return Pull(repo=trigger.repo, number=trigger.number, base=base, head=head)


def find_commits(repository: Repository, remote: Remote, pull: Pull) -> None:
    """A shallow checkout is deepened, as in a real run. Any other must have the commits."""
    if is_connected(repository, pull):
        return
    if not is_shallow(repository) or remote.url != "origin":
        raise UsageError(
            "The event's base and head commits are not in this repository.",
            f"Run `git fetch origin {pull.base} {pull.head}`.",
        )
    reachable_host(Options())
    fetch_pull(repository, remote, pull)


def show(post: Publication) -> None:
    runner.log("This is a dry run: nothing is posted.\n")
    if not post.pull.queued:
        comments = post.inline(frozenset())
        for inline in comments:
            runner.log(f"Would comment on {inline.anchor.path}:{inline.anchor.line}:\n")
            runner.log(f"{inline.text}\n")
        runner.log(f"Would post this summary:\n\n{post.summary(ids_of(comments))}")
    runner.log(f"Would conclude the check `{post.check.name}` as {post.check.conclusion}.")
