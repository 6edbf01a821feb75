"""Turn the deliveries in the inbox into jobs. Nothing here waits for the network."""

import time
from typing import Any
from urllib.parse import parse_qs

import msgspec
from sqlalchemy import Connection

from diffproof.core.errors import DiffproofError
from diffproof.github.installations import read_installation
from diffproof.github.triggers import Ignored, read_trigger
from diffproof.server import renames, tasks
from diffproof.server.service import Service
from diffproof.server.telemetry import correlation_of, log
from diffproof.server.vault import Unreadable
from diffproof.store import audit, inbox, jobs, tenants
from diffproof.store.inbox import Delivery
from diffproof.store.jobs import J
from diffproof.store.records import Project
from diffproof.store.tenants import OWN, Installation

BATCH, BATCH_SECONDS = 20, 0.01  # So little that a webhook's own write hardly waits.
MALFORMED = (DiffproofError, KeyError, TypeError, AttributeError, ValueError, RecursionError)


def take(service: Service) -> bool:
    """Returns whether there may be more."""
    with service.store.reading() as db:
        if not inbox.oldest(db, 1):
            return False
    with service.store.writing() as db:
        jobs.lock(db)
        deliveries, read, started = inbox.oldest(db, BATCH), 0, time.monotonic()
        for delivery in deliveries:
            if read and time.monotonic() > started + BATCH_SECONDS:
                break
            read += 1
            correlation = correlation_of(delivery.delivery)
            with service.telemetry.span("webhook", correlation, event=delivery.event):
                try:
                    outcome = _act(service, db, delivery, correlation)
                except Unreadable:  # Another process has a newer key, and will read it.
                    raise
                except MALFORMED as error:
                    outcome = f"it is not as GitHub sends it ({_fault(error)})"
                    service.metrics.errors.labels("webhook").inc()
                log.info("Delivery %s: %s.", delivery.delivery, outcome)
        inbox.erase(db, deliveries[:read])
    return read == BATCH or read < len(deliveries)


def _fault(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    return error.problem if isinstance(error, DiffproofError) else type(error).__name__


def _act(service: Service, db: Connection, delivery: Delivery, correlation: str) -> str:
    body = service.vault.open(OWN, delivery.body)
    # A repository's webhook sends a form, unless its owner chooses JSON.
    text = parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body
    payload, event = msgspec.json.decode(text), delivery.event
    installation = int((payload.get("installation") or {}).get("id", OWN))
    if not 0 <= installation < 2**63:
        raise ValueError
    if event in ("installation", "installation_repositories"):
        return _installation(db, payload)
    if "repository" not in payload:
        return f"`{event}` events start no review"
    project = renames.host(db, installation, renames.read(payload["repository"]))
    if event == "pull_request" and payload["action"] == "closed":
        return _closed(service, db, project, payload["pull_request"], correlation)
    # Asking who may write takes a call, so a job does that.
    trigger = read_trigger(event, project.name, payload, lambda _: True)
    if isinstance(trigger, Ignored):
        return trigger.reason
    if not 0 <= trigger.number < 2**31:
        raise ValueError
    if trigger.cause == "comment":
        command = tasks.Obey(trigger=trigger, author=str(payload["comment"]["user"]["login"]))
        job = tasks.add_chore(service, db, command, tenants.place_of(db, project.key), correlation)
        return f"job {job.id}"
    task = tasks.ReviewPull(trigger=trigger, retargeted=payload["action"] == "edited")
    added = tasks.add_pull(service, db, task, project, correlation)
    return f"job {added.id}" if added else "this commit has its review"


def _installation(db: Connection, payload: Any) -> str:
    one, action = read_installation(payload["installation"]), str(payload["action"])
    added = [*(payload.get("repositories") or ()), *payload.get("repositories_added", ())]
    if action == "deleted":
        tenants.remove(db, one.id)
    else:
        tenants.save(db, Installation(one.id, str(one.account), one.suspended))
        removed = map(renames.read, payload.get("repositories_removed", ()))
        tenants.drop(db, one.id, [seen.name for seen in removed])
        account = payload["installation"].get("account")
        for repository in added:
            renames.host(db, one.id, renames.read(repository, account))
    sender = str((payload.get("sender") or {}).get("login", "GitHub"))
    audit.add(db, sender, f"installation {action}", subject=f"{one.account} ({one.id})")
    return f"installation {one.id}: {action}"


def _closed(service: Service, db: Connection, project: Project, pull: Any, correlation: str) -> str:
    number = int(pull["number"])
    jobs.supersede(
        db, "The pull request was closed.", J.series == tasks.pull_series(project, number)
    )
    if pull.get("merged"):
        task = tasks.Merged(project=project, number=number)
        tasks.add_chore(service, db, task, tenants.place_of(db, project.key), correlation)
    return "the pull request is closed"
