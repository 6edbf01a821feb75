"""What every worker looks after: dead workers, lost jobs, time-outs, and old rows and clones."""

import time
from pathlib import Path

from diffproof.core.limits import MB
from diffproof.server import tasks
from diffproof.server.jobs import clones, desk, queue, steps
from diffproof.server.jobs.queue import Queue
from diffproof.server.service import Service
from diffproof.server.telemetry import log
from diffproof.store import admission, audit, delegations, inbox, jobs, recording, spending
from diffproof.store.jobs import BUSY, J
from diffproof.store.records import DAY, day_of
from diffproof.store.tenants import OWN, Place

RECONCILE_SECONDS = 1800
KEEP = 8 * DAY  # Longer than GitHub lets a delivery be repeated.
HANDOVER_SECONDS = 10  # From a job's admission until DBOS has it.


def recover_dead(service: Service, waiting: Queue, folder: Path, steady: bool) -> None:
    """`steady`: our own heartbeats have all arrived. After an outage, everyone's look old."""
    silent_since = time.time() - service.settings.worker_timeout
    killed = desk.clear_abandoned(folder)
    with service.store.reading() as db:
        beats = admission.heartbeats(db)
    for worker, seen in beats.items():
        if worker in killed or not seen or (steady and seen < silent_since):
            if recovered := waiting.recover(worker):
                log.warning("Worker %s is gone; %d jobs were taken over.", worker, recovered)
            with service.store.writing() as db:
                admission.forget(db, worker)


def free_lost(service: Service, waiting: Queue) -> None:
    """Jobs whose workflow was never enqueued, or ended without letting go."""
    now = time.time()
    with service.store.reading() as db:
        held = jobs.where(db, J.workflow.is_not(None), J.dispatched < now - HANDOVER_SECONDS)
    statuses = waiting.statuses([job.workflow or "" for job in held]) if held else {}
    for job in held:
        if (status := statuses.get(job.workflow or "")) not in queue.ALIVE:
            with service.store.writing() as db:
                steps.release(db, job, due=now)
                if status == queue.POISONED:
                    jobs.move(db, job.id, BUSY, "failed", detail="Its workers kept dying.")


def expire_approvals(service: Service) -> None:
    now = time.time()
    with service.store.reading() as db:
        late = jobs.where(db, J.state == "awaiting_approval", J.expires < now)
    for job in late:
        with service.store.writing() as db:
            if jobs.move(db, job.id, [job.state], "expired", due=now, attempts=0):
                audit.add(db, "diffproof", "let an approval expire", job.repository, job.id)


def ask_to_reconcile(service: Service, within: float = RECONCILE_SECONDS) -> None:
    if service.settings.local or not (service.hub.has_token or service.hub.app()):
        return
    with service.store.writing() as db:
        jobs.lock(db)
        last = jobs.where(db, J.kind == "reconcile", limit=1)
        if not last or (last[0].state != "queued" and last[0].created < time.time() - within):
            tasks.add_chore(service, db, tasks.Reconcile(), Place(OWN), series="reconcile")


def tidy(service: Service, waiting: Queue) -> None:
    recording.drain(service.store)
    before = time.time() - KEEP
    with service.store.writing() as db:
        jobs.lock(db)
        inbox.prune(db, before)
        jobs.prune(db, tasks.CHORES, before)
        delegations.forget_ended(db, time.time())
        spending.prune(db, day_of(before))
    waiting.prune()
    clones.trim(service.settings.clone_cache_mb * MB)
    ask_to_reconcile(service)
