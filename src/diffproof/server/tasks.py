"""What a job is asked to do. These wait in the database through upgrades: only add fields."""

import os
import time
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from diffproof.app.learning.naming import pull_name
from diffproof.evals.cases import Case
from diffproof.github.pulls import Pull
from diffproof.github.triggers import Trigger
from diffproof.server.delegation.policy import CiJob
from diffproof.server.service import Service
from diffproof.server.telemetry import correlation_of
from diffproof.store import jobs, tenants
from diffproof.store.jobs import J, Job
from diffproof.store.records import Project
from diffproof.store.tenants import Place


class ReviewDiff(Struct, frozen=True, kw_only=True, tag="diff"):
    diff: str
    project: Project
    flags: dict[str, Any] = {}


class ReviewPull(Struct, frozen=True, kw_only=True, tag="pull"):
    trigger: Trigger
    post: bool = True
    retargeted: bool = False  # It has a new base branch, so the same head is another change.
    flags: dict[str, Any] = {}

    @property
    def automatic(self) -> bool:
        return self.trigger.cause == "change"


class Obey(Struct, frozen=True, kw_only=True, tag="command"):
    """A comment's command, from someone whose access has yet to be checked."""

    trigger: Trigger
    author: str


class Merged(Struct, frozen=True, kw_only=True, tag="merged"):
    project: Project
    number: int


class Reconcile(Struct, frozen=True, tag="reconcile"):
    pass


class Evaluate(Struct, frozen=True, kw_only=True, tag="eval"):
    cases: tuple[Case, ...]
    clones: str | None = None
    flags: dict[str, Any] = {}


class Index(Struct, frozen=True, kw_only=True, tag="index"):
    project: Project
    folder: str | None = None  # Unset: the default branch on GitHub.


class RunCi(Struct, frozen=True, kw_only=True, tag="ci"):
    pull: Pull
    job: CiJob


Task = ReviewDiff | ReviewPull | Obey | Merged | Reconcile | Evaluate | Index | RunCi
CHORES = ("command", "merged", "reconcile", "ci")  # Their rows are of no interest for long.


def add(
    service: Service, db: Connection, task: Task, place: Place, correlation: str = "", **fields: Any
) -> Job:
    now = time.time()
    job = Job(
        id=os.urandom(8).hex(),
        kind=str(task.__struct_config__.tag),
        repository=place.repository,
        installation=place.installation,
        correlation=correlation or correlation_of(),
        created=now,
        due=now,
        **fields,
    )
    jobs.add(db, job, request=sealed(service, job, task))
    return job


def add_chore(
    service: Service, db: Connection, task: Task, place: Place, correlation: str = "", **fields: Any
) -> Job:
    """Outside the rate limits, or strangers' comments could hold up a repository's reviews."""
    return add(service, db, task, place, correlation, admitted=0.0, **fields)


def add_pull(
    service: Service, db: Connection, task: ReviewPull, project: Project, correlation: str = ""
) -> Job | None:
    """A new head supersedes the earlier reviews. None if this one has been asked for already.

    The caller holds `jobs.lock`.
    """
    trigger, pull = task.trigger, task.trigger.pull
    series = series_of(project, task)
    if series and pull and task.automatic:
        if is_covered(db, series, pull.head) and not task.retargeted:
            return None
        jobs.supersede(db, f"The pull request moved on to {pull.head[:10]}.", J.series == series)
    place = tenants.place_of(db, project.key)
    job = add(service, db, task, place, correlation, series=series, head=pull and pull.head)
    title = "merge group" if pull and pull.queued else f"pull request {trigger.number}"
    summary = {"change": pull_name(trigger.number), "pull_request": trigger.number or None}
    jobs.announce(db, job, project, title=title, mode=task.flags.get("mode", ""), **summary)
    return job


def is_covered(db: Connection, series: str | None, head: str, besides: str = "") -> bool:
    """Whether a series' latest review is of this head, and has come or will come to something."""
    others = (J.series == series, J.id != besides, J.head.is_not(None), J.state != "skipped")
    latest = jobs.where(db, *others, limit=1)
    return any(job.head == head and job.state not in ("failed", "superseded") for job in latest)


def series_of(project: Project, task: ReviewPull) -> str | None:
    pull = task.trigger.pull
    if pull and pull.queued:
        return f"{project.key}@{pull.head}"
    return pull_series(project, task.trigger.number) if task.post else None


def pull_series(project: Project, number: int) -> str:
    return f"{project.key}#{number}"


def sealed(service: Service, job: Job, task: Task) -> bytes:
    """A diff or a description may hold a secret, and has to be reviewed with it."""
    return service.vault.seal(job.installation, msgspec.json.encode(task))


def read(service: Service, db: Connection, job: Job) -> Task | None:
    """None once the job is over."""
    if not (value := jobs.stored(db, job.id, "request")):
        return None
    task: Task = msgspec.json.decode(service.vault.open(job.installation, value), type=Task)
    hosted = tenants.find(db, job.repository)
    return _about(task, Project(hosted.key, hosted.name)) if hosted else task


def _about(task: Task, project: Project) -> Task:
    """The repository may have been renamed while the task waited."""
    match task:
        case ReviewPull() | Obey():
            pull = task.trigger.pull and replace(task.trigger.pull, repo=project.name)
            return replace(task, trigger=replace(task.trigger, repo=project.name, pull=pull))
        case RunCi():
            return replace(task, pull=replace(task.pull, repo=project.name))
        case ReviewDiff() | Merged() | Index():
            return replace(task, project=project)
    return task
