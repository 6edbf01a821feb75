"""Sending an order to a runner, and finding out what came of it. Waiting holds no worker."""

import time
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from diffproof.app.delegated.messages import Answer, Order
from diffproof.core.redaction import redact_all
from diffproof.github import dispatching, open_checks
from diffproof.github.client import Client
from diffproof.github.errors import Denied, GitHubError
from diffproof.github.open_checks import OpenCheck
from diffproof.server.jobs.turn import Later, Turn
from diffproof.store import audit, delegations
from diffproof.store.delegations import WAITING, Delegation
from diffproof.store.packing import pack, unpack
from diffproof.store.tenants import OWN

RUNNER, WORKFLOW = "diffproof-runner", "diffproof-runner.yml"
MINUTES = 11  # From the dispatch until no answer is taken.
# An answer wakes its job, unless it comes just as a worker lets go of it.
LOOK_SECONDS = 15


class NotSent(Struct, frozen=True):
    reason: str
    has_runner: bool = True  # False where none is known to exist.


class Returned(Struct, frozen=True):
    runner: str
    run_url: str
    answer: Answer | None  # None if there was none in time.


def obstacle(turn: Turn) -> str | None:
    """Why this server can use no runner at all for a job."""
    if turn.job.installation == OWN:  # Only an App can make a token that reads one repository.
        return "A runner needs the GitHub App."
    return None if turn.service.settings.server_url else "A runner needs SERVER_URL, to call back."


def ask(turn: Turn, order: Order, check: OpenCheck | None) -> NotSent | Returned:
    """A job's first call sends the order. Any process may make the later ones.

    Raises Later until the runner has answered, or its time is up.
    """
    service, job = turn.service, turn.job
    with service.store.reading() as db:
        known = delegations.find(db, job=job.id)
    if isinstance(sent := known or _send(turn, order), NotSent):
        return sent
    url = f"{service.hub.host.web}/{sent.runner}/actions/runs/{sent.run}"
    if check and not known:
        client = service.hub.client(job.installation)
        open_checks.show(client, check, "Waiting for the runner", f"[The run]({url}).")
    if sent.state in WAITING:
        if (left := sent.expires - time.time()) <= 0:
            with service.store.writing() as db:
                delegations.move(db, job.id, WAITING, "expired")
        raise Later(min(left, LOOK_SECONDS))
    answer = unpack(sent.answer, cast(type[Answer], Answer)) if sent.answer else None
    return Returned(sent.runner, url, answer)


def _send(turn: Turn, order: Order) -> Delegation | NotSent:
    if reason := obstacle(turn):
        return NotSent(reason)
    service, job = turn.service, turn.job
    client, owner = service.hub.client(job.installation), order.pull.repo.partition("/")[0]
    name = f"{owner}/{RUNNER}"
    runner = None
    try:
        if not (runner := _runner(client, name)):
            return NotSent(f"The App sees no repository {name}.", has_runner=False)
        private = dispatching.describe(client, order.pull.repo).private
        if private and not runner.private:
            return NotSent(f"Private code does not go to {name}, which is public.")
        expires = time.time() + MINUTES * 60
        run = dispatching.dispatch(client, runner, WORKFLOW)
    except Denied:
        return NotSent(f"Either {name} lacks {WORKFLOW}, or the App lacks `actions: write`.")
    except GitHubError as error:
        return NotSent(f"No run started on {name}. {error.problem}", has_runner=bool(runner))
    order = replace(order, pull=replace(order.pull, description=""), deadline=expires)
    sent = Delegation(
        job=job.id,
        runner=runner.name,
        runner_id=runner.id,
        run=run,
        workflow_ref=dispatching.workflow_ref(runner, WORKFLOW),
        private=private,
        expires=expires,
        task=pack(redact_all(order)),
    )
    with service.store.writing() as db:
        delegations.add(db, sent)
        audit.add(db, "diffproof", "started a runner", job.repository, job.id, f"run {run}")
    return sent


def _runner(client: Client, name: str) -> dispatching.Described | None:
    try:
        found = dispatching.describe(client, name)
    except Denied:
        return None
    # The old name of a repository that was renamed or given away still leads to it.
    return found if found.name.lower() == name.lower() else None
