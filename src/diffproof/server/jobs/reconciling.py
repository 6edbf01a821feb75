"""Catch up with GitHub, which does not deliver again what was missed during downtime."""

from contextlib import suppress
from itertools import islice

from diffproof.app.learning.memory import Memory
from diffproof.app.learning.naming import pull_name
from diffproof.github import installations
from diffproof.github.errors import Denied
from diffproof.github.triggers import Trigger
from diffproof.server import renames, tasks
from diffproof.server.jobs.turn import Turn
from diffproof.server.service import Service
from diffproof.store import jobs, notes, tenants
from diffproof.store.jobs import J
from diffproof.store.records import DAY, Project
from diffproof.store.tenants import OWN, Hosted, Installation

# Pull requests that had lain still for this long when a repository joined are left alone.
DORMANT = 7 * DAY
MOST_CLOSED = 100  # The latest closed pull requests, among which a missed merge is sought.


def reconcile(turn: Turn, _: tasks.Reconcile) -> None:
    service = turn.service
    active = _sync_installations(service)
    if service.hub.has_token:
        _sync_own(service)
        active.add(OWN)
    with service.store.reading() as db:
        repositories = [one for one in tenants.repositories(db) if one.installation in active]
    for repository in repositories:
        with suppress(Denied):  # It is gone, or no longer ours to read.
            _add_missed(service, repository)
            _release_merged(service, repository)
    turn.move("done")


def _sync_installations(service: Service) -> set[int]:
    app = service.hub.app()
    listed = installations.of_app(app) if app else []
    for one in listed:
        with service.store.writing() as db:
            tenants.save(db, Installation(one.id, one.account, one.suspended))
        if not one.suspended:
            service.hub.sync(one.id)
    return {one.id for one in listed if not one.suspended}


def _sync_own(service: Service) -> None:
    with service.store.reading() as db:
        repositories = tenants.repositories(db, OWN)
    for repository in repositories:
        with suppress(Denied):
            seen = service.hub.look_up(repository.name)
            with service.store.writing() as db:
                jobs.lock(db)
                if renames.host(db, OWN, seen).key != repository.key:
                    tenants.drop(db, OWN, [repository.name])


def _add_missed(service: Service, repository: Hosted) -> None:
    client = service.hub.client(repository.installation)
    project = Project.on_github(repository.name)
    for pull in installations.open_pulls(client, repository.name, repository.since - DORMANT):
        series = tasks.pull_series(project, pull.number)
        with service.store.writing() as db:
            jobs.lock(db)
            # One that failed has said so on its check run, and would only fail again.
            tried = jobs.where(db, J.series == series, J.head == pull.head, J.state == "failed")
            if not pull.draft and not tried:
                trigger = Trigger(repo=pull.repo, number=pull.number, pull=pull)
                tasks.add_pull(service, db, tasks.ReviewPull(trigger=trigger), project)
    service.wake.set()


def _release_merged(service: Service, repository: Hosted) -> None:
    with service.store.reading() as db:
        if not (waiting := notes.held_changes(db, repository.key)):
            return
    client, path = service.hub.client(repository.installation), f"/repos/{repository.name}/pulls"
    for pull in islice(
        client.pages(path, state="closed", sort="updated", direction="desc"), MOST_CLOSED
    ):
        if pull["merged_at"] and pull_name(pull["number"]) in waiting:
            Memory(service.store, Project.on_github(repository.name)).merged(pull["number"])
