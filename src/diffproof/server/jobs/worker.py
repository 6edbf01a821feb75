"""A process's share of the work: the threads that feed the queue and keep watch."""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Event, Thread

from diffproof.core.errors import DiffproofError
from diffproof.server.jobs import desk, intake, queue, steps, upkeep
from diffproof.server.jobs.queue import Queue
from diffproof.server.service import Service
from diffproof.server.telemetry import log
from diffproof.store import admission, jobs
from diffproof.store.access import StoreError

FEED_SECONDS, WATCH_SECONDS, TIDY_SECONDS = 0.25, 1, 60
BREATH_SECONDS = 0.02  # Between two rounds, so that deliveries gather and their writes get in.


@contextmanager
def working(service: Service) -> Iterator[None]:
    """Do jobs in the background until the block ends, and then hand back the unfinished."""
    name, stopping = f"{socket.gethostname()}-{os.urandom(4).hex()}", service.stopping
    advance = partial(steps.advance, service)
    with desk.occupied(name) as folder:
        pulse = Pulse(service, name)
        pulse.beat()  # Before it can be given a job, so that its death would be noticed.
        with queue.launched(service, name, advance) as waiting:
            upkeep.ask_to_reconcile(service, within=0)
            loops = [
                (pulse.beat, service.settings.worker_timeout / 6, stopping),
                (partial(_feed, service, waiting), FEED_SECONDS, service.wake),
                (partial(_watch, service, waiting, folder, pulse), WATCH_SECONDS, stopping),
                (partial(upkeep.tidy, service, waiting), TIDY_SECONDS, stopping),
            ]
            threads = [Thread(target=_repeat, args=[service, *loop], daemon=True) for loop in loops]
            for thread in threads:
                thread.start()
            try:
                yield
            finally:
                stopping.set()
                for thread in threads:
                    thread.join(queue.GRACE_SECONDS)
        with suppress(StoreError), service.store.writing() as db:
            admission.beat(db, name, 0)


class Pulse:
    def __init__(self, service: Service, worker: str) -> None:
        self._service, self._worker = service, worker
        self._since = self._last = time.monotonic()

    def beat(self) -> None:
        with self._service.store.writing() as db:
            admission.beat(db, self._worker, time.time())
        interrupted, self._last = self._is_late(), time.monotonic()
        if interrupted:
            self._since = self._last
            upkeep.ask_to_reconcile(self._service, within=0)  # Deliveries were turned away.

    @property
    def steady(self) -> bool:
        long_enough = time.monotonic() - self._since > self._service.settings.worker_timeout
        return long_enough and not self._is_late()

    def _is_late(self) -> bool:
        return time.monotonic() - self._last > self._service.settings.worker_timeout / 2


def _repeat(service: Service, duty: Callable[[], None], seconds: float, alarm: Event) -> None:
    while not service.stopping.is_set():
        try:
            duty()
        except Exception as error:  # noqa: BLE001 - the worker must outlive any one failure
            expected = isinstance(error, DiffproofError)
            log.error("The worker will try again: %s", error, exc_info=None if expected else error)
            service.metrics.errors.labels("worker").inc()
            service.stopping.wait(1)
        alarm.wait(seconds)


def _feed(service: Service, waiting: Queue) -> None:
    service.wake.clear()
    if intake.take(service):
        service.wake.set()
    limits = service.settings.repository_rate, service.settings.installation_rate
    with service.store.reading() as db:
        any_ready = admission.ready(db, time.time(), *limits)
    if any_ready:
        with service.store.writing() as db:
            jobs.lock(db)
            now = time.time()
            admitted = {
                j.id: admission.dispatch(db, j, now) for j in admission.ready(db, now, *limits)
            }
        for job_id, workflow in admitted.items():
            waiting.put(job_id, workflow)
    waiting.poke()
    time.sleep(BREATH_SECONDS)


def _watch(service: Service, waiting: Queue, folder: Path, pulse: Pulse) -> None:
    upkeep.recover_dead(service, waiting, folder, pulse.steady)
    upkeep.free_lost(service, waiting)
    upkeep.expire_approvals(service)
