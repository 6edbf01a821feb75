"""Asking for a review, reading one, and deciding on one."""

import re
import time
from contextlib import suppress
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict
from sqlalchemy import Connection

from diffproof.app import advice
from diffproof.app.learning.naming import NOWHERE
from diffproof.core.errors import UsageError
from diffproof.core.redaction import redact
from diffproof.core.review import Review
from diffproof.github.errors import GitHubError
from diffproof.github.host import read_reference
from diffproof.github.triggers import Trigger
from diffproof.server import remedies, renames, tasks
from diffproof.server.errors import Refusal, found
from diffproof.server.policy import checked_review
from diffproof.server.service import Service
from diffproof.server.viewer import Viewer
from diffproof.store import audit, history, jobs, tenants
from diffproof.store.history import Filter, Summary
from diffproof.store.jobs import BUSY, J, Job, State
from diffproof.store.records import FileDiff, Happened, Project
from diffproof.store.repositories import within
from diffproof.store.tenants import OWN

MAX_NOTE = 2000
DIFF_SIGN = re.compile(r"diff --git |@@ -")  # Whether the rest is sound is for git to say.
# For a review that ran outside the server, and so has no job.
WITHOUT_JOB: dict[str, State] = {"running": "running", "interrupted": "failed"}


class Submission(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Either `diff`, or `pull_request`: its URL, or its number with `repository`."""

    diff: str | None = None
    pull_request: Annotated[int, Meta(ge=1, lt=2**31)] | str | None = None
    repository: str | None = None  # `owner/name` or a key. A diff is filed under it.
    mode: str | None = None
    post: bool | None = None  # For a pull request. Unset: yes, but not from the local dashboard.


class Accepted(Struct, frozen=True):
    id: str
    state: State = "queued"


class Decision(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    decision: Literal["approve", "reject"]
    note: Annotated[str, Meta(max_length=MAX_NOTE)] = ""


class Decided(Struct, frozen=True, kw_only=True):
    decision: str
    by: str
    at: float
    note: str


class Row(Summary, frozen=True, kw_only=True):
    """`state` is how far the work has got; `status` is the gate's verdict, once there is one."""

    state: State
    detail: str = ""
    url: str = ""  # Of what was posted.
    correlation_id: str | None = None
    expires: float | None = None  # Of the wait for approval.
    decided: Decided | None = None


class Full(Row, frozen=True, kw_only=True):
    review: Review | None
    diff: tuple[FileDiff, ...]
    trace: list[Happened]


def submit(service: Service, viewer: Viewer, asked: Submission) -> Accepted:
    if (asked.diff is None) == (asked.pull_request is None):
        raise UsageError("A review needs one change.", "Give either `diff` or `pull_request`.")
    flags = checked_review({"mode": asked.mode} if asked.mode else {})
    hub = service.hub
    if asked.diff is None and not (service.settings.local or hub.has_token or hub.app()):
        raise UsageError(
            "The server is not connected to GitHub.", "Make an App at /setup, or set GITHUB_TOKEN."
        )
    trigger = _trigger(service, viewer, asked) if asked.diff is None else None
    with service.store.writing() as db:
        jobs.lock(db)
        if trigger:
            post = not service.settings.local if asked.post is None else asked.post
            task = tasks.ReviewPull(trigger=trigger, post=post, flags=flags)
            job = _add_pull(service, db, viewer, task)
        else:
            job = _add_diff(service, db, viewer, asked, flags)
        audit.add(db, viewer.name, "asked for a review", job.repository, job.id)
    service.wake.set()
    return Accepted(job.id)


def listed(
    service: Service,
    viewer: Viewer,
    repository: str | None = None,
    only: Filter | None = None,
    before: str = "",
    size: int = 50,
) -> list[Row]:
    service.catch_up()
    with service.store.reading() as db:
        summaries = history.page(db, viewer.narrowed(repository), only, before, size)
        known = {job.id: job for job in jobs.where(db, J.id.in_([s.id for s in summaries]))}
        rows = []
        for summary in summaries:
            job = known.get(summary.id)
            # PostgreSQL shows each statement the latest, so it may have ended between those two.
            ended = job and job.state not in BUSY and summary.status in ("queued", "running")
            latest = history.summary(db, None, summary.id) if ended else None
            rows.append(_row(latest or summary, job))
    return rows


def awaiting(service: Service, viewer: Viewer, size: int = 200) -> list[Row]:
    """The approval queue, newest first."""
    with service.store.reading() as db:
        mine = within(J.repository, viewer.scope)
        held = jobs.where(db, J.state == "awaiting_approval", mine, limit=size)
        return [_row(found(history.summary(db, None, job.id), "review"), job) for job in held]


def get(service: Service, viewer: Viewer, review_id: str) -> Full:
    service.catch_up()
    with service.store.reading() as db:
        job = jobs.get(db, review_id)  # First: once it says "done", the report is there.
        detail = found(history.detail(db, viewer.scope, review_id), "review")
    row, review = asdict(_row(detail.summary, job)), detail.review
    if review and not service.settings.local:
        review = remedies.for_server(review)
    elif review and detail.summary.interface == "server":
        review = advice.reworded(review, advice.without_flags)
    return Full(**row, review=review, diff=detail.diff, trace=detail.trace)


def news(
    service: Service, viewer: Viewer, review_id: str, after: int
) -> tuple[Row, list[Happened]]:
    """Where a review stands, and its events since the one whose `at` is `after`."""
    service.catch_up()
    with service.store.reading() as db:
        job = jobs.get(db, review_id)
        row = _row(found(history.summary(db, viewer.scope, review_id), "review"), job)
        return row, history.trace(db, viewer.scope, review_id, after)


def decide(service: Service, viewer: Viewer, review_id: str, asked: Decision) -> Row:
    if len(asked.note) > MAX_NOTE:
        raise UsageError(f"The note is over {MAX_NOTE:,} characters.", "Shorten it.")
    now, note = time.time(), redact(asked.note.strip())
    state: State = "publishing" if asked.decision == "approve" else "rejected"
    record = {"decision": asked.decision, "decided_by": viewer.name, "decided_at": now}
    with service.store.writing() as db:
        summary = found(history.summary(db, viewer.scope, review_id), "review")
        viewer.need_write(summary.repository)
        job = jobs.get(db, review_id)
        in_time = job and now < (job.expires or 0)
        fields = record | {"note": note, "due": now, "attempts": 0, "detail": ""}
        if not in_time or not jobs.move(db, review_id, ["awaiting_approval"], state, **fields):
            raise Refusal(409, "This review is not waiting for approval.", "Load it again.")
        audit.add(db, viewer.name, asked.decision, summary.repository, review_id, note)
        row = _row(summary, jobs.get(db, review_id))
    service.wake.set()
    return row


def _add_diff(
    service: Service, db: Connection, viewer: Viewer, asked: Submission, flags: dict[str, Any]
) -> Job:
    if not asked.diff or not DIFF_SIGN.search(asked.diff):
        problem = "This is not a diff." if (asked.diff or "").strip() else "The diff is empty."
        raise UsageError(problem, "Send the output of `git diff`.")
    if not asked.repository and not viewer.admin:
        raise Refusal(403, "A diff needs a repository that you may write to.", "Name one.")
    project = viewer.project(db, asked.repository, write=True) if asked.repository else NOWHERE
    task = tasks.ReviewDiff(diff=asked.diff, project=project, flags=flags)
    job = tasks.add(service, db, task, tenants.place_of(db, project.key))
    jobs.announce(db, job, project, title="patch", mode=flags.get("mode", ""))
    return job


def _trigger(service: Service, viewer: Viewer, asked: Submission) -> Trigger:
    reference, hub = str(asked.pull_request).strip().removeprefix("#"), service.hub
    if reference.isdecimal():
        if not asked.repository:
            raise UsageError("A number alone names no pull request.", "Add `repository`.")
        with service.store.reading() as db:
            known = tenants.find(db, asked.repository)
        reference = f"{hub.host.web}/{known.name if known else asked.repository}/pull/{reference}"
    name, number = read_reference(hub.host, reference, None)
    if viewer.admin and hub.has_token and not service.settings.local:
        name = _current_name(service, name)
    return Trigger(repo=name, number=number, pull=None, cause="comment")


def _current_name(service: Service, name: str) -> str:
    """The token reaches any name, and an unknown one may lead to a repository with a gate."""
    with service.store.reading() as db:
        if tenants.find(db, Project.on_github(name).key):
            return name
    with suppress(GitHubError):  # The job waits out an outage, and reports the rest.
        seen = service.hub.look_up(name)
        with service.store.writing() as db:
            jobs.lock(db)
            renames.follow(db, OWN, seen)
        return seen.name
    return name


def _add_pull(service: Service, db: Connection, viewer: Viewer, task: tasks.ReviewPull) -> Job:
    project = Project.on_github(task.trigger.repo)
    if not (viewer.admin and (service.hub.has_token or service.settings.local)):
        viewer.project(db, project.key, write=True)
    return found(tasks.add_pull(service, db, task, project), "pull request")


def _row(summary: Summary, job: Job | None) -> Row:
    if not job:
        return Row(**asdict(summary), state=WITHOUT_JOB.get(summary.status, "done"))
    decided = None
    if job.decision:
        by, at = job.decided_by or "", job.decided_at or 0
        decided = Decided(decision=job.decision, by=by, at=at, note=job.note or "")
    return Row(
        **asdict(summary),
        state=job.state,
        detail=job.detail,
        url=job.url,
        correlation_id=job.correlation,
        expires=job.expires,
        decided=decided,
    )
