"""Delegated CI. Each of a repository's jobs is a job of the server's, and ends in a check run."""

from sqlalchemy import Connection

from diffproof.app.delegated.messages import Failed, Order, Ran
from diffproof.app.delegated.profiles import PROFILES
from diffproof.github import open_checks
from diffproof.github.checks import Conclusion
from diffproof.github.open_checks import OpenCheck
from diffproof.github.pulls import Pull
from diffproof.render import safe
from diffproof.server import policy, tasks
from diffproof.server.delegation import sending
from diffproof.server.delegation.sending import NotSent, Returned
from diffproof.server.jobs.turn import Turn
from diffproof.server.tasks import ReviewPull, RunCi
from diffproof.store import jobs
from diffproof.store.jobs import J

# A conclusion, a title and a summary. A job that did not run never satisfies a required check.
Ending = tuple[Conclusion, str, str]
MAX_OUTPUT_BYTES = 20_000  # A fence can be as long again, at each end.


def add_jobs(turn: Turn, db: Connection, task: ReviewPull, pull: Pull) -> None:
    """Called as a pull request's review begins, with `jobs.lock` held."""
    chosen = policy.effective(db, turn.place).ci
    if not chosen or not task.post or task.trigger.command.name != "review":
        return
    for job in chosen.jobs:
        series = f"{turn.job.series} ci {job.profile}"
        jobs.supersede(db, f"A job for {pull.head[:10]} took its place.", J.series == series)
        asked = RunCi(pull=pull, job=job)
        tasks.add_chore(turn.service, db, asked, turn.place, turn.job.correlation, series=series)


def run(turn: Turn, task: RunCi) -> None:
    check, job = _check(turn, task), task.job
    if job.marking == "delegable":
        order = Order(pull=task.pull, profile=job.profile, setup=job.setup)
        ending = _ending(task, sending.ask(turn, order, check))
    else:
        why = "marks this job sensitive" if job.marking else "does not mark this job delegable"
        ending = "action_required", "Refused", f"The repository's policy {why}, so it was not run."
    open_checks.close(turn.service.hub.client(turn.job.installation), check, *ending)
    turn.move("done", detail=ending[1])


def stopped(turn: Turn, task: RunCi) -> None:
    """For a job that was superseded, or that the server gave up on."""
    client, why = turn.service.hub.client(turn.job.installation), safe.inline(turn.job.detail)
    if turn.job.state == "superseded":
        open_checks.withdraw(client, _check(turn, task), "Superseded", why)
    else:
        open_checks.close(client, _check(turn, task), "failure", "Not run", why)


STEPS = {("ci", "running"): run, ("ci", "superseded"): stopped, ("ci", "failed"): stopped}


def _check(turn: Turn, task: RunCi) -> OpenCheck:
    name, url = f"diffproof/{task.job.profile}", turn.service.settings.url
    return OpenCheck(pull=task.pull, name=name, identity=f"ci {turn.job.id}", url=url)


def _ending(task: RunCi, result: NotSent | Returned) -> Ending:
    if isinstance(result, NotSent):
        return "action_required", "Not run", safe.inline(result.reason)
    link = f"[The run]({result.run_url})"
    if isinstance(result.answer, Failed):
        return "failure", "Not run", f"{link} failed.\n\n{_quoted(result.answer.reason)}"
    if not isinstance(result.answer, Ran):
        return "timed_out", "No answer", f"{link} gave no answer in {sending.MINUTES} minutes."
    profile = PROFILES[task.job.profile]
    titles = {"success": "Passed", "failure": "Failed", "timed_out": "Timed out"}
    about = f"{link} had up to {profile.seconds // 60} minutes for {safe.code(profile.command)}."
    outcome = result.answer.outcome
    return outcome, titles[outcome], f"{about}\n\n{_quoted(result.answer.output)}"


def _quoted(output: str) -> str:
    # Showing hidden characters makes text longer, and a summary has a limit in bytes.
    end = safe.terminal(output).encode()[-MAX_OUTPUT_BYTES:]
    return safe.fence(end.decode(errors="ignore"))
