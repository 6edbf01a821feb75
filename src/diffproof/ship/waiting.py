"""Wait for the checks on one commit. Only a check that ran and passed is green."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal

from diffproof.core.wording import count, some
from diffproof.github import ci, proposals
from diffproof.github.ci import Check
from diffproof.ship.branch import Branch
from diffproof.ship.errors import Failure, Stopped
from diffproof.ship.logs import excerpt
from diffproof.ship.loop import retried
from diffproof.ship.session import Session

Verdict = Literal["green", "failed", "pending", "missing", "unproven"]
SETTLING_POLLS = 3  # A fast check can end before a slow one has been announced.
MAX_LOGS = 5
NOT_STARTED = (
    "With no CI, merge it on GitHub, or add a workflow with `diffproof init`. A push made with a "
    "workflow's own GITHUB_TOKEN starts no run: use a personal or App token. If CI is just slow "
    "to start, raise --grace."
)


class ChecksFailed(Failure):
    def __init__(self, logs: Sequence[tuple[Check, str]], commit: str) -> None:
        names = sorted({check.name for check, _ in logs})
        output = "\n".join(sorted({log for _, log in logs}))
        super().__init__(f"Failed: {some(names)}.", output, commit=commit)
        self.logs = logs


class OutOfDate(Failure):
    """The pull request conflicts with its base, or must hold all of it."""

    @property
    def signature(self) -> str:
        """Falling behind again after a rebase is news."""
        return self.commit


def verdict(checks: Sequence[Check], required: Collection[str], cured: Collection[str]) -> Verdict:
    states = {check.state for check in checks}
    if "pending" in states:
        return "pending"
    if "failed" in states:
        return "failed"
    if not checks or {*required, *cured} - {check.name for check in checks}:
        return "missing"
    return "unproven" if _unproven(checks, required, cured) else "green"


def until_green(branch: Branch) -> None:
    """Raises a Failure for what may be healed."""
    session, commit = branch.session, branch.commit
    pace, required = session.pace, required_of(branch)
    session.say(f"Waiting for the checks on {commit[:7]}.")
    told, green_polls = "", 0
    for waited in session.polls(pace.timeout, f"the checks on {commit[:7]}"):
        checks = checks_on(session, commit)
        found = verdict(checks, required, branch.cured)
        if checks and told != (told := tally(checks)):
            session.say(f"Checks: {told}.")
            green_polls = 0
        green_polls = green_polls + 1 if found == "green" else 0
        if found == "failed":
            raise failure_of(session, checks, commit)
        if found in ("missing", "unproven") or green_polls > SETTLING_POLLS:
            check_standing(branch)
        if green_polls > SETTLING_POLLS:
            return
        if found == "unproven" or (found == "missing" and waited >= pace.grace):
            raise _not_green(checks, required, branch)


def required_of(branch: Branch) -> set[str]:
    session = branch.session
    client, repo = session.client, session.repo
    if not branch.pull:
        return branch.named
    return branch.named | retried(
        session, lambda: proposals.required_checks(client, repo, branch.base)
    )


def checks_on(session: Session, commit: str) -> list[Check]:
    return retried(session, lambda: ci.checks(session.client, session.repo, commit))


def tally(checks: Sequence[Check]) -> str:
    counts = Counter(check.state for check in checks)
    return ", ".join(f"{number} {state}" for state, number in sorted(counts.items())) or "none"


def failure_of(session: Session, checks: Sequence[Check], commit: str) -> ChecksFailed:
    """Shows the user each failed check with its log."""

    def read(check: Check) -> tuple[Check, str]:
        log = excerpt(retried(session, lambda: ci.log_of(session.client, session.repo, check)))
        quoted = "".join(f"\n  | {line}" for line in log.split("\n") if line)
        session.say(f"{check.name} failed. {check.url}{quoted}")
        return check, log

    failed = [check for check in checks if check.state == "failed"]
    if len(failed) > MAX_LOGS:
        session.say(f"{count(len(failed), 'check')} failed. These are the first.")
    return ChecksFailed([read(check) for check in failed[:MAX_LOGS]], commit)


def check_standing(branch: Branch) -> None:
    """No run starts while a pull request has a conflict."""
    pull = branch.current()
    if pull and pull.head == branch.commit and pull.standing in ("dirty", "behind"):
        how = "conflicts with" if pull.standing == "dirty" else "is behind"
        problem = f"Pull request #{pull.number} {how} {pull.base}."
        branch.session.say(problem)
        raise OutOfDate(problem, "", commit=branch.commit)


def _unproven(
    checks: Sequence[Check], required: Collection[str], cured: Collection[str]
) -> list[Check]:
    """Where some checks are named as required, the others may be skipped."""
    return [
        check
        for check in checks
        if check.state != "passed"
        if check.state != "skipped" or not required or check.name in {*required, *cured}
    ]


def _not_green(checks: Sequence[Check], required: set[str], branch: Branch) -> Stopped:
    short = branch.commit[:7]
    absent = sorted((required | branch.cured) - {check.name for check in checks})
    if absent or not checks:
        which = f" named {some(absent)}" if absent else ""
        gone = " If it was removed on purpose, run `diffproof heal --reset`."
        remedy = NOT_STARTED + gone * (not branch.cured.isdisjoint(absent))
        return Stopped(f"No check{which} started on {short}, so it is not green.", remedy)
    listed = [f"{c.name} was {c.state}" for c in _unproven(checks, required, branch.cured)]
    return Stopped(
        f"{short} is not green: {some(listed)}.",
        "Approve or rerun it on GitHub. If a check is meant to be skipped, name those that must "
        "pass with --check, or require them on the branch.",
    )
