"""Start a deployment or make a release, and follow it. Nothing here is ever tried twice."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from diffproof.core.change import Target
from diffproof.core.errors import UsageError, unknown_name
from diffproof.core.wording import some
from diffproof.github import administration, ci
from diffproof.github.ci import Check, Run
from diffproof.github.errors import GitHubError, Unavailable
from diffproof.ship import state, waiting
from diffproof.ship.diagnosis import diagnoses
from diffproof.ship.errors import Failure, Stopped
from diffproof.ship.healing import RERUNNABLE
from diffproof.ship.loop import explained, retried
from diffproof.ship.session import Session

USUAL_NAME = re.compile(r"(?i)deploy|release|publish|^cd\b")
BAD = {"failed": "failed", "cancelled": "was cancelled"}


class Deployment(Struct, frozen=True, kw_only=True):
    workflow: str = ""  # Its file's name.
    release: str = ""  # A tag.
    ref: str = ""
    inputs: dict[str, str] = {}

    def __post_init__(self) -> None:
        if self.release and (self.workflow or self.inputs):
            raise UsageError("A release takes no workflow and no inputs.", "Give one or the other.")


class Launched(Struct, kw_only=True):
    """Written before GitHub is asked, so that a rerun follows it and does not start another."""

    commit: str
    earlier: list[int]  # The runs that the commit had before.
    workflow: int | None
    run: int | None = None


def deploy(session: Session, wanted: Deployment, ignore_checks: bool = False) -> None:
    file = session.folder / f"deploying-{state.key(wanted)}.json"
    if earlier := state.load(file, Launched):
        session.say("Following the deployment that an earlier run started.")
    launched = earlier or _launch(session, wanted, file, ignore_checks)
    runs = _follow(session, wanted, launched)
    file.unlink()
    if not runs and not _tagged(session, wanted.release):
        raise Stopped("Nothing started.", "Look at the repository on GitHub before you try again.")
    for run in runs:
        session.say(f"{run.name} {run.state}: {run.url}")
    if bad := [run for run in runs if run.state not in ("passed", "skipped")]:
        _diagnose(session, bad, launched.commit)
        raise Stopped(
            "The deployment failed, and was not retried.", "Deploy again when it is safe."
        )
    if any(run.state == "passed" for run in runs):
        session.say(f"Deployed {launched.commit[:7]}.")
    elif wanted.release:
        session.say("The release stands. No workflow ran for it.")
    else:
        raise Stopped("Every job was skipped, so nothing was deployed.", "Check its conditions.")
    if earlier and not wanted.release and _resolve(session, wanted)[1] != launched.commit:
        raise Stopped("There are newer commits than that.", "Run the command again to deploy them.")


def plan(session: Session, wanted: Deployment) -> list[str]:
    ref = wanted.ref or session.git.guess_default()
    if wanted.release:
        start = f"Publish the release {wanted.release} of {ref} in {session.repo}"
    else:
        names = [file.name for file in session.root.glob(".github/workflows/*.y*ml")]
        inputs = "".join(f", {name}={value}" for name, value in wanted.inputs.items())
        workflow = Path(wanted.workflow).name or _usual(names)
        start = f"Start .github/workflows/{workflow} on {ref} in {session.repo}{inputs}"
    return [start, "Follow its runs; if one fails, explain why and do not retry"]


def _launch(session: Session, wanted: Deployment, file: Path, ignore_checks: bool) -> Launched:
    client, repo, tag = session.client, session.repo, wanted.release
    ref, commit = _resolve(session, wanted)
    name, workflow = ("", None) if tag else _workflow(session, wanted.workflow)
    if _tagged(session, tag):
        raise UsageError(f"The tag {tag} exists already.", "Choose another for this release.")
    checks = _checks(session, commit) if ignore_checks else _ended_checks(session, commit)
    what = f"Publish the release {tag} of" if tag else f"Start {name} on"
    session.say(f"Checks on {ref} at {commit[:7]}: {waiting.tally(checks)}.")
    bad = [f"{c.name} {BAD[c.state]}" for c in checks if c.state in BAD]
    if bad and not ignore_checks:
        problem = f"{some(bad)} on that commit. Nothing was deployed."
        raise Stopped(problem, "Fix it first, or run `diffproof deploy --ignore-checks`.")
    if not session.user.confirm(f"{what} {ref} at {commit[:7]}?"):
        raise Stopped("Nothing was deployed.")
    if not tag and commit != _resolve(session, wanted)[1]:
        raise Stopped(f"{ref} has moved since you were asked.", "Nothing was deployed.")
    earlier = [run.id for run in retried(session, lambda: ci.runs(client, repo, commit))]
    launched = Launched(commit=commit, earlier=earlier, workflow=workflow)
    state.save(file, launched)

    def start() -> None:
        if tag:
            session.say(f"Published {administration.create_release(client, repo, tag, commit)}")
        else:
            launched.run = ci.dispatch(client, repo, name, ref, wanted.inputs)
            session.say(f"Started {name} on {ref}.")

    _once(session, start, file)
    state.save(file, launched)
    return launched


def _checks(session: Session, commit: str) -> list[Check]:
    """Without other deployments, and without the workflow run that we may be part of."""
    ours = os.environ.get("GITHUB_RUN_ID")
    return [
        check
        for check in waiting.checks_on(session, commit)
        if not check.run or (check.run.event in RERUNNABLE and str(check.run.id) != ours)
    ]


def _ended_checks(session: Session, commit: str) -> list[Check]:
    """Just after a merge they are running, or have yet to be announced."""
    quiet, told = 0, False
    for _ in session.polls(session.pace.timeout, f"the checks on {commit[:7]}"):
        checks = _checks(session, commit)
        pending = any(check.state == "pending" for check in checks)
        if pending and not told:
            session.say(f"Waiting for the checks on {commit[:7]}. --ignore-checks does not wait.")
            told = True
        quiet = 0 if pending else quiet + 1
        if quiet > (0 if checks else waiting.SETTLING_POLLS):
            break
    return checks


def _resolve(session: Session, wanted: Deployment) -> tuple[str, str]:
    client, repo = session.client, session.repo
    ref = wanted.ref or retried(session, lambda: session.default)
    return ref, retried(session, lambda: administration.commit_of(client, repo, ref))


def _tagged(session: Session, tag: str) -> bool:
    client, repo = session.client, session.repo
    return bool(tag) and retried(session, lambda: administration.has_tag(client, repo, tag))


def _once(session: Session, start: Callable[[], None], file: Path) -> None:
    try:
        start()
    except Unavailable as error:
        session.say(f"{error.problem} It may have started all the same, so we look for it.")
    except GitHubError as error:
        file.unlink()
        raise explained(Failure("GitHub refused.", str(error))) from None


def _workflow(session: Session, named: str) -> tuple[str, int]:
    active = retried(session, lambda: ci.workflows(session.client, session.repo))
    name = Path(named).name or _usual(list(active))
    if name not in active:
        if not active:
            raise UsageError(
                f"{session.repo} has no active workflow.", "Add one, or use --release."
            )
        raise unknown_name("workflow", name, active, session.repo)
    return name, active[name]


def _usual(names: list[str]) -> str:
    likely = sorted(filter(USUAL_NAME.search, names))
    if len(likely) != 1:
        problem = f"Several workflows deploy: {', '.join(likely)}." if likely else ""
        raise UsageError(
            problem or "No workflow has deploy, release or publish in its file's name.",
            "Name one with --workflow FILE, or make a release with --release TAG.",
        )
    return likely[0]


def _follow(session: Session, wanted: Deployment, launched: Launched) -> list[Run]:
    told, quiet = "", 0
    for waited in session.polls(session.pace.timeout, "the deployment"):
        runs = retried(session, lambda: _runs(session, wanted.release, launched))
        if told != (told := "\n".join(f"Following {run.name}: {run.url}" for run in runs)):
            session.say(told)
        ended = bool(runs) and all(run.state != "pending" for run in runs)
        quiet = quiet + 1 if ended else 0
        # A release can start several workflows, one after the other.
        if quiet > (waiting.SETTLING_POLLS if wanted.release else 0):
            break
        if not runs and waited >= session.pace.grace:
            break
    return runs


def _runs(session: Session, tag: str, launched: Launched) -> list[Run]:
    if launched.run:
        return [ci.get_run(session.client, session.repo, launched.run)]
    every = ci.runs(session.client, session.repo, launched.commit)
    new = [run for run in every if run.id not in launched.earlier]
    if tag:
        return [run for run in new if run.branch == tag]
    return [r for r in new if r.workflow == launched.workflow and r.event == "workflow_dispatch"]


def _diagnose(session: Session, runs: list[Run], commit: str) -> None:
    client, repo = session.client, session.repo
    jobs = retried(session, lambda: [job for run in runs for job in ci.jobs(client, repo, run)])
    known = commit if session.git.repository.find_commit(commit) else "HEAD"
    for _, log in waiting.failure_of(session, jobs, commit).logs:
        for diagnosis in diagnoses(session, log, Target(kind="commit", head=known)):
            session.say(f"The likely remedy is `{diagnosis.remedy}`. It was not applied.")
