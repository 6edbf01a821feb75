"""Do the step that a job's state calls for, within a time limit, and deal with its failure."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from threading import Thread
from typing import Any

from sqlalchemy import Connection

from diffproof.core.errors import DiffproofError, ToolError
from diffproof.core.redaction import redact
from diffproof.github.errors import RateLimited, Unavailable
from diffproof.server import remedies, tasks
from diffproof.server.delegation import ci
from diffproof.server.jobs import chores, diffs, endings, pulls, reconciling
from diffproof.server.jobs.turn import Later, Turn, Unwanted
from diffproof.server.service import Service
from diffproof.server.telemetry import log
from diffproof.store import jobs
from diffproof.store.access import StoreError
from diffproof.store.jobs import BUSY, OPEN, J, Job

Step = Callable[[Turn, Any], None]

# By a job's kind and state. Each moves the job on, or raises. Any may run twice.
STEPS: dict[tuple[str, str], Step] = {
    ("pull", "queued"): pulls.begin,
    ("pull", "running"): pulls.review,
    ("pull", "publishing"): pulls.post,
    ("diff", "running"): diffs.review,
    ("command", "running"): chores.obey,
    ("merged", "running"): chores.release_notes,
    ("eval", "running"): chores.evaluate,
    ("index", "running"): chores.index,
    ("reconcile", "running"): reconciling.reconcile,
    **ci.STEPS,
}
LONG_KINDS = {"eval": 24, "index": 4}  # Their time limits, as multiples of a review's.
# Outages are waited out for about 20 minutes, and for a day to conclude a check run.
OUTAGE_ATTEMPTS, TOOL_ATTEMPTS, ENDING_ATTEMPTS = 12, 4, 300
LONGEST_PAUSE = 300
LOOK_SECONDS = 0.5


def advance(service: Service, job_id: str, workflow: str) -> bool:
    """Returns whether there is another step to do now. Raises StoreError."""
    with service.store.reading() as db:
        job = jobs.get(db, job_id)
    if not job or job.workflow != workflow:
        return False
    with service.telemetry.span(f"{job.kind} {job.state}", job.correlation, job=job.id) as span:
        try:
            if service.stopping.is_set():
                raise Later(0)
            _perform(Turn(service, job, span))
        except Unwanted:
            return True
        except (Later, RateLimited) as pause:
            return _release(service, job, due=time.time() + pause.seconds)
        except Exception as error:  # noqa: BLE001 - a bug must still conclude the check run
            span.set_attribute("error.type", type(error).__name__)
            return _failed(service, job, error)
        if job.state in BUSY:
            return True
        log.info("The %s job is %s. %s", job.kind, job.state, job.url or job.detail)
        return _release(service, job, **({} if job.state in OPEN else _erased(job)))


def release(db: Connection, job: Job, **fields: Any) -> None:
    """Take a job from its workflow. If its state has changed meanwhile, it stays due."""
    if not jobs.where(db, J.id == job.id, J.workflow == job.workflow):
        return
    if fields and not jobs.move(db, job.id, [job.state], job.state, **fields):
        jobs.change(db, job.id, due=time.time())
    jobs.change(db, job.id, workflow=None)


def _perform(turn: Turn) -> None:
    service, job = turn.service, turn.job
    with service.store.reading() as db:
        task = tasks.read(service, db, job)
    if not task:
        return
    step = STEPS.get((job.kind, job.state)) or (_start if job.state in BUSY else endings.settle)
    outcome: Future[None] = Future()

    def work() -> None:
        try:
            outcome.set_result(step(turn, task))
        except BaseException as error:  # noqa: BLE001 - a parser's panic is no Exception
            outcome.set_exception(error if isinstance(error, Exception) else RuntimeError(error))

    # A thread cannot be killed, but one that is dropped can no longer record or post anything.
    Thread(target=copy_context().run, args=[work], daemon=True).start()
    limit = service.settings.job_timeout * LONG_KINDS.get(job.kind, 1)
    deadline = time.monotonic() + limit
    while not wait([outcome], LOOK_SECONDS).done:
        if time.monotonic() > deadline:
            turn.dropped.set()
            raise DiffproofError(f"It did not finish in {limit:,} seconds.")
        # What is being posted is left to finish.
        if job.state == "running" and (service.stopping.is_set() or not turn.is_wanted()):
            turn.dropped.set()
            raise Unwanted
    outcome.result()


def _start(turn: Turn, _: tasks.Task) -> None:
    turn.move("running")


def _failed(service: Service, job: Job, error: Exception) -> bool:
    expected = isinstance(error, DiffproofError | OSError)
    log.error("A step failed: %s", error, exc_info=None if expected else error)
    service.metrics.errors.labels(type(error).__name__ if expected else "bug").inc()
    if isinstance(error, Unavailable | StoreError):
        most = OUTAGE_ATTEMPTS if job.state in BUSY else ENDING_ATTEMPTS
    else:
        most = TOOL_ATTEMPTS if isinstance(error, ToolError | OSError) else 1
    if (attempts := job.attempts + 1) < most:
        due = time.time() + min(2**attempts / 2, LONGEST_PAUSE)
        return _release(service, job, due=due, attempts=attempts)
    if job.state not in BUSY:
        return _release(service, job, **({} if job.state in OPEN else _erased(job)))
    # The server's own troubles are not for a pull request's readers.
    why = f"The server failed; its log has {job.correlation}."
    if isinstance(error, DiffproofError) and not isinstance(error, StoreError):
        why = f"{error.problem} {remedies.worded(error.remedy)}".strip()
    with service.store.writing() as db:
        jobs.move(db, job.id, [job.state], "failed", detail=redact(why)[:2000], attempts=0)
    return True


def _erased(job: Job) -> dict[str, None]:
    """What a finished job no longer needs. A review's result is in the history."""
    return {"request": None} | ({"result": None} if job.kind == "pull" else {})


def _release(service: Service, job: Job, **fields: Any) -> bool:
    with service.store.writing() as db:
        release(db, job, **fields)
    service.wake.set()
    return False
