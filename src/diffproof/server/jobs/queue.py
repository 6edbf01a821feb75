"""DBOS: it hands each admitted job to one worker, within the concurrency limits."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID
from sqlalchemy import make_url

from diffproof.server.service import Service
from diffproof.store.access import StoreError

NAME = "jobs"
# DBOS resumes only its own version's workflows. Ours is one loop that no release changes.
VERSION = "1"
RECOVERIES = 5  # A job that has taken this many workers down with it is given up.
POLL_SECONDS = 0.25
GRACE_SECONDS = 20
ALIVE = ("ENQUEUED", "PENDING")
POISONED = "MAX_RECOVERY_ATTEMPTS_EXCEEDED"

# Given a job's id and a workflow's, does one step and says whether another follows.
Advance = Callable[[str, str], bool]


class Queue:
    def __init__(self, workflow: Callable[[str, str], None]) -> None:
        self._workflow = workflow

    def put(self, job_id: str, workflow: str) -> None:
        with SetWorkflowID(workflow):
            DBOS.enqueue_workflow(NAME, self._workflow, job_id, workflow)

    def poke(self) -> None:
        DBOS.wake_queue(NAME)

    def statuses(self, workflows: Sequence[str]) -> dict[str, str]:
        listed = DBOS.list_workflows(
            workflow_ids=list(workflows), load_input=False, load_output=False
        )
        return {status.workflow_id: status.status for status in listed}

    def recover(self, worker: str) -> int:
        return len(DBOS.recover_workflows([worker]))

    def prune(self) -> None:
        """A finished workflow has left all that matters in its job's row."""
        finished = DBOS.list_workflows(
            status=["SUCCESS", "ERROR"], limit=5000, load_input=False, load_output=False
        )
        DBOS.delete_workflows([status.workflow_id for status in finished])


@contextmanager
def launched(service: Service, worker: str, advance: Advance) -> Iterator[Queue]:
    """One at a time in a process."""
    settings = service.settings
    config: DBOSConfig = {
        "name": "diffproof",
        "system_database_url": _url(service),
        "application_version": VERSION,
        "executor_id": worker,
        "serializer": DBOSPortableJSONSerializer(),  # Its default is pickle.
        "log_level": "WARNING",
        "use_listen_notify": False,
        "sys_db_pool_size": 5,
    }
    DBOS(config=config)

    def step(job_id: str, workflow: str) -> bool:
        while True:
            try:
                return advance(job_id, workflow)
            except StoreError:  # Nothing can be done, or even given up, without the database.
                if service.stopping.wait(1):
                    return False

    @DBOS.workflow(name="job", max_recovery_attempts=RECOVERIES)
    def run(job_id: str, workflow: str) -> None:
        while DBOS.run_step({"name": "advance"}, step, job_id, workflow):
            pass

    try:
        DBOS.launch()
        DBOS.register_queue(
            NAME,
            worker_concurrency=min(settings.worker_concurrency, settings.global_concurrency),
            global_concurrency=settings.global_concurrency,
            polling_interval_sec=POLL_SECONDS,
            on_conflict="always_update",
        )
        yield Queue(run)
    finally:
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=GRACE_SECONDS)


def _url(service: Service) -> str:
    url = make_url(service.store.url or "sqlite://")
    if url.get_backend_name() == "sqlite":
        # A file of its own, so that its writes never hold up a webhook's. It needs no backup.
        file = service.store.subfolder() / "queue.sqlite"
        return f"sqlite:///{file}"
    return url.set(drivername="postgresql").render_as_string(hide_password=False)
