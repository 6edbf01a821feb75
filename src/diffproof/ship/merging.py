"""Merge a pull request at the commit that was reviewed and green, within the branch's rules."""

from diffproof.github import proposals
from diffproof.github.proposals import Proposal
from diffproof.ship import gate
from diffproof.ship.branch import Branch
from diffproof.ship.errors import Stopped
from diffproof.ship.loop import retried
from diffproof.ship.waiting import checks_on, required_of, tally, verdict

AGAIN = "Then run `diffproof ship` again."


def merge(branch: Branch) -> None:
    session, commit = branch.session, branch.commit
    pull = _ready(branch)
    if pull.merged:
        return
    has_queue, queued = retried(session, lambda: proposals.queue_state(session.client, pull))
    if not queued:
        # An administrator's token would be let through, so we do not try.
        if pull.draft or (pull.standing == "blocked" and not has_queue):
            needs = (
                "to be marked as ready"
                if pull.draft
                else f"a review, or another rule of {pull.base}"
            )
            raise Stopped(f"#{pull.number} is green, but needs {needs}: {pull.url}", AGAIN)
        gate.require_pass(session, branch.base, commit, "Nothing was merged.")
        if not session.user.confirm(f"Merge #{pull.number} at {commit[:7]} into {pull.base}?"):
            raise Stopped("Not merged.", f"The pull request stays open: {pull.url}")
        _check_still_green(branch)
        retried(session, lambda: _submit(branch, has_queue))
    if has_queue:
        _follow_queue(branch, pull)
    session.say(f"Merged #{pull.number} into {pull.base}.")


def _ready(branch: Branch) -> Proposal:
    """GitHub takes a moment to see a push, and to work out whether it can be merged."""
    session, git = branch.session, branch.session.git
    for _ in session.polls(session.pace.grace, "GitHub to say whether it can merge"):
        pull = branch.current()
        assert pull
        if not pull.open and not pull.merged:
            raise Stopped(f"#{pull.number} was closed: {pull.url}", f"Reopen it. {AGAIN}")
        if pull.head == branch.commit and (pull.merged or pull.standing != "unknown"):
            break
        if retried(session, lambda: git.fetch(branch.name)) != branch.commit:
            raise Stopped(
                f"{branch.name} has moved since {branch.commit[:7]} was reviewed. Not merged.",
                "Run `diffproof ship` again to review what is new.",
            )
    assert pull
    if pull.base != branch.base:
        raise Stopped(f"#{pull.number} now goes into {pull.base}.", "Run `diffproof ship` again.")
    return pull


def _check_still_green(branch: Branch) -> None:
    """The question may have stood for hours."""
    checks = checks_on(branch.session, branch.commit)
    if verdict(checks, required_of(branch), branch.cured) != "green":
        problem = f"The checks are no longer green ({tally(checks)}). Nothing was merged."
        raise Stopped(problem, "Run `diffproof ship` again.")


def _submit(branch: Branch, has_queue: bool) -> None:
    """Reads first, since a call that seemed to fail may have gone through."""
    client, pull = branch.session.client, _ready(branch)
    if pull.merged:
        return
    if not has_queue:
        proposals.merge(client, pull, branch.commit)
    elif not proposals.queue_state(client, pull)[1]:
        proposals.enqueue(client, pull, branch.commit)


def _follow_queue(branch: Branch, pull: Proposal) -> None:
    session = branch.session
    session.say(f"#{pull.number} is in the merge queue.")
    absent = 0
    for _ in session.polls(session.pace.timeout, "the merge queue"):
        absent += not retried(session, lambda: proposals.queue_state(session.client, pull))[1]
        if (now := branch.current()) and now.merged:
            return
        if absent > 1:  # It leaves the queue a moment before it reads as merged.
            problem = f"#{pull.number} was taken out of the merge queue."
            raise Stopped(problem, f"See why at {pull.url}. {AGAIN}")
