"""`fix`, `heal` and `watch`: mend what has been pushed. They send none of the user's own work."""

import time
from collections.abc import Sequence
from functools import partial

from diffproof.core.errors import ToolError
from diffproof.core.wording import count
from diffproof.github.administration import find_branch
from diffproof.github.ci import Check
from diffproof.ship import healing, state, waiting
from diffproof.ship.branch import Branch, fetch_base
from diffproof.ship.errors import Failure, Stopped
from diffproof.ship.failures import BY_NAME
from diffproof.ship.loop import retried
from diffproof.ship.session import Session


def fix(session: Session) -> bool:
    """One round of remedies, with no wait for their result. True if nothing is left."""
    if problem := session.git.unfinished():
        session.say(f"{problem}\n0 of 1 fixed.")
        return False
    name = session.git.current()
    notes = _git_problems(session, name)
    for note in notes:
        session.say(note)
    found, fixed = _fix_checks(session, name) if session.git.tracked(name) else (0, 0)
    total = found + len(notes)
    session.say(f"{fixed} of {total} fixed." if total else "Found nothing to fix.")
    if fixed:
        session.say("CI has yet to confirm it. `diffproof heal` waits, and goes on until green.")
    return fixed == total


def heal(session: Session, name: str, expected: Sequence[str] = (), reset: bool = False) -> None:
    branch = _pushed(session, name, expected)
    if reset:
        with healing.budget_of(branch):
            branch.forget_healing()
    healing.heal(branch)
    where = f" {branch.pull.url} is ready." if branch.pull else ""
    session.say(f"{branch.commit[:7]} is green.{where}")


def watch(session: Session, names: Sequence[str], once: bool) -> bool:
    """Heals each failure once. With `once`, it looks once, and says whether all is well."""
    names = list(dict.fromkeys(names or _usual(session)))
    session.say(f"Watching {', '.join(names)} in {session.repo}." + " Ctrl-C stops." * (not once))
    told: dict[str, str] = {}
    while True:
        well = [_look(session, name, told) for name in names]
        if once:
            return all(well)
        time.sleep(session.pace.poll)


def plan(session: Session, names: Sequence[str], again: str) -> list[str]:
    git, default = session.git, session.git.guess_default()
    steps = []
    for name in dict.fromkeys(names):
        known = git.tracked(default) and git.tracked(name)
        files = git.changed(git.tracking_ref(default), git.tracking_ref(name)) if known else []
        route = "open a pull request with it" if name == default else f"push it to {name}"
        steps.append(f"Read the failed checks of {name} in {session.repo}, and find their cause")
        steps.append(f"Apply a remedy to {', '.join(files) or 'the files that the logs name'}")
        steps.append(f"Review the result, and {route}")
    return [*steps, again]


def _usual(session: Session) -> list[str]:
    """Checking out someone's pull request to read it is no request to push to it."""
    default, here = retried(session, lambda: session.default), session.git.branch()
    if not here or here == default:
        return [default]
    if Branch(session, here).opened_by_another():
        session.say(f"Someone else proposed {here}. To heal it too, name it with --branch.")
        return [default]
    return [default, here]


def _pushed(session: Session, name: str, expected: Sequence[str] = ()) -> Branch:
    """A branch as GitHub has it. For the default branch, one of our own that starts at its tip."""
    tip = retried(session, lambda: session.git.fetch(name))
    if not tip:
        raise Stopped(BY_NAME["no upstream"].cause, BY_NAME["no upstream"].advice)
    if name == retried(session, lambda: session.default):
        name = f"diffproof/fix-{tip[:7]}"
        tip = retried(session, lambda: session.git.fetch(name)) or tip
    branch = Branch(session, name, expected)
    branch.commit = tip
    base = fetch_base(session, branch.base)
    if name == f"diffproof/fix-{base[:7]}" and not branch.pull:
        if branch.last:
            raise Stopped(f"Our fix for this was closed: {branch.last.url}", "Fix it by hand.")
        if tip != base:  # An earlier run ended just after its push.
            branch.propose()
    return branch


def _git_problems(session: Session, name: str) -> list[str]:
    git = session.git
    tip, local = retried(session, lambda: git.fetch(name)), git.local(name)
    if not tip:
        git.run("update-ref", "-d", git.tracking_ref(name))
        return [f"{BY_NAME['no upstream'].cause} {BY_NAME['no upstream'].advice}"]
    if local and not git.holds(tip, local):
        ahead = count(int(git.read("rev-list", "--count", f"{tip}..{local}")), "commit")
        return [
            f"{name} has {ahead} that CI has not seen. `diffproof ship` reviews and sends them."
        ]
    return []


def _fix_checks(session: Session, name: str) -> tuple[int, int]:
    """How many failures there were, and how many got a remedy."""
    branch = _pushed(session, name)
    checks = waiting.checks_on(session, branch.commit)
    session.say(f"Checks on {branch.commit[:7]}: {waiting.tally(checks)}.")
    failed = [check for check in checks if check.state == "failed"]
    failures: list[Failure] = []
    if failed:
        together = waiting.failure_of(session, checks, branch.commit)
        failures += [waiting.ChecksFailed([each], branch.commit) for each in together.logs]
    else:
        try:
            waiting.check_standing(branch)
        except Failure as stale:
            failures.append(stale)
    fixed: set[str] = set()
    with healing.budget_of(branch) as budget:
        for failure in {failure.signature: failure for failure in failures}.values():
            try:
                budget.attempt(failure, partial(healing.cure, branch))
                fixed.add(failure.signature)
            except Stopped as stopped:
                session.say(str(stopped))
    return len(failed) or len(failures), sum(failure.signature in fixed for failure in failures)


def _look(session: Session, name: str, told: dict[str, str]) -> bool:
    """False if a failure is left. Nothing that goes wrong here ends the watch."""
    try:
        commit = _tip(session, name)
        checks = waiting.checks_on(session, commit) if commit else []
        news = (
            f"{name} at {commit[:7]}: {waiting.tally(checks)}."
            if commit
            else f"{name}: not pushed."
        )
        if told.get(name) != news:
            session.say(news)
        told[name] = news
        if waiting.verdict(checks, (), ()) != "failed":
            return True
        return _heal_once(session, name, state.key(name, commit, _attempts(checks)))
    except (Stopped, ToolError, state.Busy) as error:
        if told.get(f"error:{name}") != str(error):
            session.say(str(error))
        told[f"error:{name}"] = str(error)
        return False


def _tip(session: Session, name: str) -> str:
    """Asked of the API, as a fetch every few seconds would get in the way of the user's own."""
    found = retried(session, lambda: find_branch(session.client, session.repo, name))
    return found["commit"]["sha"] if found else ""


def _attempts(checks: Sequence[Check]) -> list[tuple[str, int]]:
    return sorted((c.name, c.run.attempt if c.run else 0) for c in checks if c.state == "failed")


def _heal_once(session: Session, name: str, failure: str) -> bool:
    file = session.folder / "watched.json"
    seen = state.load(file, dict[str, bool]) or {}
    if failure not in seen:
        with session.locked():
            try:
                heal(session, name)
                seen[failure] = True
            except Stopped as stopped:
                session.say(str(stopped))
                seen[failure] = False
            state.save(file, dict(list(seen.items())[-200:]))
    return seen[failure]
