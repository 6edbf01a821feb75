"""What follows when a job stops or waits: its check run is brought up to date, and people told."""

from contextlib import suppress

from diffproof.github import open_checks
from diffproof.github.checks import Conclusion
from diffproof.github.client import Client
from diffproof.github.errors import Denied
from diffproof.github.open_checks import OpenCheck
from diffproof.render import safe
from diffproof.server.jobs import notices, pulls
from diffproof.server.jobs.turn import Turn
from diffproof.server.tasks import ReviewDiff, ReviewPull, Task
from diffproof.store import jobs, notes
from diffproof.store.jobs import J
from diffproof.store.tenants import OWN

AGAIN = "Comment `/diffproof review` for another review."
# None of these satisfies a required check: a review that was not posted never passes one.
CLOSINGS: dict[str, tuple[Conclusion, str]] = {
    "failed": ("failure", "The review could not be finished"),
    "rejected": ("cancelled", "The review was rejected, and nothing was posted"),
    "expired": ("cancelled", "Nobody approved the review in time, and nothing was posted"),
}


def settle(turn: Turn, task: Task) -> None:
    job = turn.job
    if job.kind == "pull" and job.state not in (*jobs.OPEN, "done"):  # It teaches nothing.
        with turn.service.store.writing() as db:
            notes.remove(db, notes.aside(job.repository, job.id))
    if isinstance(task, ReviewPull) and task.post:
        _update_check(turn, task)
    if isinstance(task, ReviewPull | ReviewDiff):
        notices.send(turn)


def _update_check(turn: Turn, task: ReviewPull) -> None:
    job, pull = turn.job, task.trigger.pull
    # A job that was superseded before it began has no check run.
    if not pull or job.state in ("done", "skipped") or job.admitted is None:
        return
    client, check = turn.service.hub.client(job.installation), pulls.check_of(turn, pull)
    if job.state == "awaiting_approval":
        open_checks.show(client, check, "Waiting for approval", f"[Decide]({turn.page}).")
    elif job.state == "superseded" and _left_pending(turn, client, check):
        open_checks.close(client, check, "cancelled", "Superseded", safe.inline(job.detail))
    elif job.state == "superseded":
        open_checks.withdraw(client, check, "Superseded", safe.inline(job.detail))
    else:
        parts = (pulls.decision_line(job), safe.markdown(job.detail), AGAIN)
        open_checks.close(client, check, *CLOSINGS[job.state], "\n\n".join(filter(None, parts)))


def _left_pending(turn: Turn, client: Client, check: OpenCheck) -> bool:
    """A plain token's status has no owner, and another review's must not be overwritten."""
    job = turn.job
    if job.installation != OWN:
        return False
    with turn.service.store.reading() as db:
        if jobs.where(db, J.series == job.series, J.head == job.head, J.state.in_(jobs.OPEN)):
            return False
    path = f"/repos/{check.pull.repo}/commits/{check.pull.head}/status"
    with suppress(Denied):
        statuses = client.pages(path, "statuses")
        return any((s["context"], s["state"]) == (check.name, "pending") for s in statuses)
    return False
