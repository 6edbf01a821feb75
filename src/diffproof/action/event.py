"""From the run's event to a pull request whose commits are on this machine."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from diffproof.action import dry_run
from diffproof.action.inputs import Inputs
from diffproof.app.pulls.connection import reachable_host
from diffproof.app.pulls.pull_request import own_clone
from diffproof.core.errors import UsageError
from diffproof.github.client import Client
from diffproof.github.fetching import Remote, fetch_pull
from diffproof.github.host import Host, configured_host, remote_repos
from diffproof.github.pulls import MayWrite, Pull, get_pull, writers
from diffproof.github.triggers import Ignored, Trigger, read_trigger
from diffproof.workspace.repository import Repository, find_repository


class Asked(Struct, frozen=True, kw_only=True):
    inputs: Inputs
    host: Host
    client: Client | None  # A dry run has none.
    may_write: MayWrite
    trigger: Trigger
    pull: Pull


@contextmanager
def open_event(inputs: Inputs, dry: bool) -> Iterator[Asked | Ignored]:
    if dry:
        yield _read(inputs, configured_host(), None)
        return
    if not inputs.token:
        raise UsageError("The Action has no token.", "Set the `github-token` input.")
    with Client(reachable_host(inputs.options), lambda: inputs.token) as client:
        yield _read(inputs, client.host, client)


def fetch(asked: Asked) -> tuple[Repository, Remote]:
    """Into the workflow's checkout, unless it checked out nothing, or another repository."""
    inputs, host, pull = asked.inputs, asked.host, asked.pull
    checkout = find_repository(inputs.workspace) if inputs.workspace.is_dir() else None
    names = [name.lower() for name in remote_repos(host, checkout)] if checkout else []
    if names and inputs.repo.lower() not in names and asked.client:
        checkout = None
    repository = checkout or own_clone(host, pull.repo)
    has_origin = not repository.attempt("remote", "get-url", "origin").returncode
    url = "origin" if has_origin else host.clone_url(pull.repo)
    remote = Remote(url, host, lambda: inputs.token)
    if asked.client:
        fetch_pull(repository, remote, pull, own=not checkout)
    else:
        dry_run.find_commits(repository, remote, pull)
    return repository, remote


def hears_commands(asked: Asked, repository: Repository) -> bool:
    """Whether the workflow runs on comments. A pull request's own version of it never does."""
    if asked.trigger.cause == "comment":
        return True
    workflow = repository.attempt("cat-file", "blob", f"{asked.pull.base}:{asked.inputs.workflow}")
    return bool(re.search(rb"(?m)^[^#\n]*\bissue_comment\b", workflow.stdout))


def _read(inputs: Inputs, host: Host, client: Client | None) -> Asked | Ignored:
    may_write = writers(client, inputs.repo) if client else dry_run.writers(inputs.payload)
    trigger = read_trigger(inputs.event, inputs.repo, inputs.payload, may_write)
    if isinstance(trigger, Ignored):
        return trigger
    pull = trigger.pull or (
        get_pull(client, trigger.repo, trigger.number)
        if client
        else dry_run.local_pull(inputs.workspace, trigger)
    )
    return Asked(
        inputs=inputs, host=host, client=client, may_write=may_write, trigger=trigger, pull=pull
    )
