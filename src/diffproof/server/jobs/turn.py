"""One step of one job: what it works from, and how it reports and moves on."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from opentelemetry import trace
from sqlalchemy import Connection

from diffproof.app.options import Options
from diffproof.core.events import Charged, Event
from diffproof.server import tenancy
from diffproof.server.service import Service
from diffproof.store import jobs, spending
from diffproof.store.access import StoreError
from diffproof.store.jobs import J, Job, State
from diffproof.store.records import day_of
from diffproof.store.tenants import Place


class Unwanted(Exception):
    """The job was superseded, timed out or handed on, or its repository was renamed."""


class Later(Exception):
    """Give the worker's slot back, and do this step again after some seconds."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Turn:
    def __init__(self, service: Service, job: Job, span: trace.Span) -> None:
        self.service, self.job = service, job
        self.place = Place(job.installation, job.repository)
        self.dropped = threading.Event()
        self._within = trace.set_span_in_context(span)
        self._stages: dict[str, tuple[float, trace.Span]] = {}

    @property
    def page(self) -> str:
        return f"{self.service.settings.url}/reviews/{self.job.id}"

    def options(self, *accounts: str, **more: Any) -> Options:
        return tenancy.options_for(self.service, self.place, self.job.id, *accounts, **more)

    def move(self, to: State, **fields: Any) -> None:
        with self.service.store.writing() as db:
            self.move_within(db, to, **fields)

    def move_within(self, db: Connection, to: State, **fields: Any) -> None:
        """Raises Unwanted if the job is no longer as this step found it."""
        fields = {"attempts": 0, "detail": ""} | fields
        # After a rename, this step has read its settings under a key that no longer has them.
        renamed = not jobs.where(db, J.id == self.job.id, J.repository == self.job.repository)
        if self.dropped.is_set() or renamed:
            raise Unwanted
        if not jobs.move(db, self.job.id, [self.job.state], to, **fields):
            raise Unwanted

    def emit(self, event: Event) -> None:
        """Times each stage, and is where a review that is no longer wanted stops."""
        stage = event.step.partition(":")[0]
        if event.kind == "started":
            span = self.service.telemetry.tracer.start_span(stage, self._within)
            self._stages[event.step] = time.monotonic(), span
        elif event.kind == "finished" and (begun := self._stages.pop(event.step, None)):
            self.service.metrics.stages.labels(stage).observe(time.monotonic() - begun[0])
            begun[1].end()
        elif isinstance(event, Charged):
            self._count(event.tokens)
        if self.dropped.is_set():
            raise Unwanted

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """For what happens before or after the review itself, which records its own trace."""
        self._mark(Event("started", name))
        yield
        self._mark(Event("finished", name))

    def is_wanted(self) -> bool:
        with suppress(StoreError), self.service.store.reading() as db:
            job = self.job
            same = J.id == job.id, J.workflow == job.workflow, J.repository == job.repository
            return bool(jobs.where(db, *same, J.state.in_(jobs.OPEN)))
        return True

    def _count(self, tokens: int) -> None:
        """For whichever worker takes this job over."""
        with suppress(StoreError), self.service.store.writing() as db:
            account = tenancy.token_account(self.job.id)
            spending.charge(db, day_of(time.time()), tokens, {account: None})

    def _mark(self, event: Event) -> None:
        self.emit(event)
        with suppress(StoreError), self.service.store.writing() as db:
            jobs.mark(db, self.job.id, event.kind, event.step)
