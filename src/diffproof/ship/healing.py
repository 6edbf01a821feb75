"""Remedies for a branch whose checks fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from diffproof.core.change import Target
from diffproof.github import ci
from diffproof.ship import patches, state, tools
from diffproof.ship.bench import bench_at, rebased
from diffproof.ship.branch import Branch, fetch_base
from diffproof.ship.diagnosis import Diagnosis, diagnoses
from diffproof.ship.errors import Failure, Stopped
from diffproof.ship.loop import Budget, persist, retried
from diffproof.ship.waiting import ChecksFailed, until_green

# A run that anything else started may be a deployment.
RERUNNABLE = ("push", "pull_request")


def heal(branch: Branch) -> None:
    """Returns once the checks on the branch's commit are green."""
    with budget_of(branch) as budget:
        persist(lambda: until_green(branch), partial(cure, branch), budget)


@contextmanager
def budget_of(branch: Branch) -> Iterator[Budget]:
    with state.locked(branch.folder / "lock", branch.name):
        yield Budget(branch.budget_file, branch.pull.number if branch.pull else 0)


def cure(branch: Branch, failure: Failure) -> str:
    """Applies the first remedy that does anything, and returns the commit to try next."""
    if not isinstance(failure, ChecksFailed):
        if not _rebase(branch):
            raise Stopped(failure.problem, "It holds all of its base, so try again in a moment.")
        return branch.commit
    session = branch.session
    target = Target(kind="range", base=session.git.tracking_ref(branch.base), head=branch.commit)
    for log, check in {log: check for check, log in failure.logs}.items():
        for diagnosis in diagnoses(session, log, target):
            branch.expect({c.name for c, _ in failure.logs if c.job or not c.run})
            if _apply(branch, diagnosis, check, log):
                return branch.commit
    raise Stopped(f"{failure.problem} No remedy applies.", "Fix it, then run `diffproof ship`.")


def _apply(branch: Branch, diagnosis: Diagnosis, check: ci.Check, log: str) -> bool:
    if diagnosis.remedy == "rerun":
        return _rerun(branch, check.run)
    if diagnosis.remedy == "rebase":
        return _rebase(branch)
    commit = retried(branch.session, lambda: _edited(branch, diagnosis, log))
    if not commit:
        branch.session.say("That changed nothing.")
        return False
    fresh = _on_base(branch)
    branch.advance(commit)
    if fresh or branch.pull:
        branch.propose()
    return True


def _edited(branch: Branch, diagnosis: Diagnosis, log: str) -> str | None:
    session, git = branch.session, branch.session.git
    with bench_at(session, branch.commit) as bench:
        if diagnosis.remedy == "patch":
            return patches.apply(bench, diagnosis.edits)
        changed = git.changed(git.tracking_ref(branch.base), branch.commit)
        tools.apply(session, diagnosis.remedy, bench.folder, changed, log, own=branch.is_own())
        return bench.commit(tools.SUBJECTS[diagnosis.remedy])


def _on_base(branch: Branch) -> bool:
    """The failure is the base's own, and our branch is yet to be made."""
    git = branch.session.git
    return git.holds(git.tracking_ref(branch.base), branch.commit)


def _rebase(branch: Branch) -> bool:
    session = branch.session
    tip = fetch_base(session, branch.base)
    if _on_base(branch) or session.git.holds(branch.commit, tip):
        return False
    branch.advance(retried(session, lambda: rebased(session, branch.commit, branch.base)))
    return True


def _rerun(branch: Branch, run: ci.Run | None) -> bool:
    session = branch.session
    if not run or run.event not in RERUNNABLE or run.branch != branch.name:
        session.say("Only the branch's own CI is rerun unasked: any other run may deploy.")
        return False

    def started() -> bool:
        return ci.get_run(session.client, session.repo, run.id).attempt > run.attempt

    def start() -> None:
        if not started():
            ci.rerun(session.client, session.repo, run)

    retried(session, start)
    session.say(f"Rerunning the failed jobs of {run.name}.")
    return any(retried(session, started) for _ in session.polls(session.pace.grace, "the rerun"))
