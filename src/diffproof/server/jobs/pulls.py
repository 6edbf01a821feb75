"""A pull request's job: pin its head, review it, and post the review or hold it for approval."""

import time
from datetime import UTC, datetime

from msgspec.structs import replace
from sqlalchemy import Connection

from diffproof.app.learning.memory import Memory
from diffproof.app.pulls import pull_commands
from diffproof.app.pulls.publication import Poster, publication
from diffproof.app.pulls.pull_review import Reviewed, read_history, review_pull
from diffproof.core.errors import UsageError
from diffproof.core.wording import minute
from diffproof.github import open_checks
from diffproof.github.fetching import Remote, fetch_pull
from diffproof.github.open_checks import OpenCheck
from diffproof.github.publishing import publish
from diffproof.github.pulls import Pull, get_pull, writers
from diffproof.render import safe
from diffproof.render.pull_request import CHECK_LIMIT
from diffproof.server import outsiders, policy, remedies, tasks
from diffproof.server.delegation import ci, reviewing
from diffproof.server.jobs import clones
from diffproof.server.jobs.diffs import recorded
from diffproof.server.jobs.turn import Later, Turn
from diffproof.server.tasks import ReviewPull
from diffproof.store import audit, feedback, jobs
from diffproof.store.jobs import J, Job
from diffproof.store.packing import pack, unpack
from diffproof.store.records import Project

POSTER = Poster()
LAG_SECONDS = 3  # How far GitHub's API may trail its webhooks.


def begin(turn: Turn, task: ReviewPull) -> None:
    """Deliveries come in any order, so the head to review is the one that GitHub has now."""
    service, job, trigger = turn.service, turn.job, task.trigger
    pull = trigger.pull
    if not pull or not pull.queued:
        pull = get_pull(service.hub.client(job.installation), trigger.repo, trigger.number)
    moved = job.head not in (None, pull.head)
    if moved and time.time() < job.created + LAG_SECONDS:
        raise Later(LAG_SECONDS)
    pinned = tasks.sealed(service, job, replace(task, trigger=replace(trigger, pull=pull)))
    with service.store.writing() as db:
        jobs.lock(db)
        if pull.closed and task.post:
            turn.move_within(db, "skipped", detail="The pull request is closed.")
        elif moved and task.automatic and tasks.is_covered(db, job.series, pull.head, job.id):
            turn.move_within(db, "skipped", detail="The latest commit has its review.")
        else:
            turn.move_within(db, "running", head=pull.head, request=pinned)
            ci.add_jobs(turn, db, task, pull)


def review(turn: Turn, task: ReviewPull) -> None:
    service, job, pull = turn.service, turn.job, pinned_pull(task)
    client, host = service.hub.client(job.installation), service.hub.host
    remote = Remote(host.clone_url(pull.repo), host, client.token)
    unasked = pull.outside and task.automatic
    charged = [outsiders.account(turn.place)] if unasked else []
    options = turn.options(*charged, flags=task.flags, review_id=job.id)
    delegated = reviewing.analyse(turn, check_of(turn, pull), options, task.post)
    if task.post:
        open_checks.show(client, check_of(turn, pull), "Reviewing", f"[Watch it]({turn.page}).")
    with clones.in_use(job.repository) as clone:
        with turn.stage("fetch"), clones.fetching(job.repository, pull.number):
            fetch_pull(clone, remote, pull, own=True)
        past = read_history(client, pull, POSTER.scope, writers(client, pull.repo), clone, remote)
        with service.store.reading() as db:
            on_pages = feedback.dismissals(db, job.repository)
        past = replace(past, dismissals=on_pages | past.dismissals)
        reviewed = review_pull(
            clone.root,
            pull,
            options,
            pull_commands.history_for(task.trigger, pull, past),
            turn.emit,
            static_only=unasked and outsiders.must_wait(service, turn.place),
            checks=[delegated.said],
            delegated=delegated.answer,
        )
    recorded(turn, reviewed.review)
    if not task.post:
        _keep_notes(turn, pull)
    with service.store.writing() as db:
        jobs.lock(db)
        _gate(turn, db, task, reviewed)


def post(turn: Turn, task: ReviewPull) -> None:
    service, job, reviewed = turn.service, turn.job, result_of(turn)
    client, host = service.hub.client(job.installation), service.hub.host
    pull = replace(reviewed.pull, repo=task.trigger.repo)  # It may have been renamed since.
    _keep_notes(turn, pull)
    reviewed = replace(reviewed, pull=pull, review=remedies.for_server(reviewed.review))
    made = publication(host, reviewed, POSTER)
    summary = f"{decision_line(job)}\n\n{made.check.summary}".strip().encode()[:CHECK_LIMIT]
    made = replace(made, check=replace(made.check, summary=summary.decode(errors="ignore")))
    with turn.stage("publish"):
        receipt = publish(client, made)
    if receipt.state == "stale":
        return turn.move("superseded", detail=receipt.problems[0])
    if receipt.state == "denied":
        raise UsageError(" ".join(receipt.problems))
    answer = pull_commands.answer(host, task.trigger, reviewed)
    pull_commands.acknowledge(client, task.trigger, reviewed.pull, POSTER.scope, answer)
    with service.store.writing() as db:
        turn.move_within(db, "done", url=receipt.url, detail=" ".join(receipt.problems))
        audit.add(db, "diffproof", "posted a review", job.repository, job.id, receipt.url)
    return None


def pinned_pull(task: ReviewPull) -> Pull:
    assert task.trigger.pull, "`begin` pins it"
    return task.trigger.pull


def result_of(turn: Turn) -> Reviewed:
    with turn.service.store.reading() as db:
        return unpack(jobs.stored(db, turn.job.id, "result") or b"", Reviewed)


def check_of(turn: Turn, pull: Pull) -> OpenCheck:
    identity = f"{POSTER.scope} {turn.job.id}"
    return OpenCheck(pull=pull, name=POSTER.name, identity=identity, url=turn.page)


def decision_line(job: Job) -> str:
    if not job.decision:
        return ""
    what = "Approved for posting" if job.decision == "approve" else "Rejected"
    when = minute(datetime.fromtimestamp(job.decided_at or 0, UTC))
    return safe.inline(f"{what} by {job.decided_by} at {when}. {job.note or ''}".strip())


def _keep_notes(turn: Turn, pull: Pull) -> None:
    Memory(turn.service.store, Project.on_github(pull.repo)).take_in(turn.job.id)


def _gate(turn: Turn, db: Connection, task: ReviewPull, reviewed: Reviewed) -> None:
    job = turn.job
    if not task.post:
        return turn.move_within(db, "done")
    approval = policy.effective(db, turn.place).approval
    # A merge queue does not wait for people, and gets no comments to hold back.
    if approval and reviewed.review.status in approval.hold and not reviewed.pull.queued:
        expires = time.time() + approval.timeout_hours * 3600
        turn.move_within(db, "awaiting_approval", result=pack(reviewed), expires=expires)
        audit.add(db, "diffproof", "held a review", job.repository, job.id)
    else:
        turn.move_within(db, "publishing", result=pack(reviewed))
    earlier = (J.series == job.series, J.created < job.created)
    return jobs.supersede(db, "A later review took its place.", *earlier)
