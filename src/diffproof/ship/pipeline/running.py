"""Run a pipeline's steps in order. A run that was cut short carries on where it was."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from diffproof.core.change import Target
from diffproof.core.errors import DiffproofError, ToolError
from diffproof.ship import deploying, state, tools
from diffproof.ship.diagnosis import diagnoses
from diffproof.ship.errors import Failure, Stopped
from diffproof.ship.logs import excerpt
from diffproof.ship.loop import Budget, persist, retried
from diffproof.ship.pipeline.conditions import Facts, holds
from diffproof.ship.pipeline.progress import Progress, mark, pick_up
from diffproof.ship.pipeline.reading import Step
from diffproof.ship.session import Session
from diffproof.ship.shipment import Order, Shipment
from diffproof.ship.team import assigning
from diffproof.workspace import process, toolchain

COMMAND_TIMEOUT = 1800
LONGER = "To allow it longer, give the step a `timeout`."


def run_pipeline(session: Session, file: Path, steps: list[Step], restart: bool) -> bool:
    record = session.folder / f"pipeline-{state.key(file.resolve(), steps)}.json"
    progress = None if restart else state.load(record, Progress)
    progress = progress or Progress(session.git.branch() or "", _changed(session))
    if any(step.uses and not step.condition for step in steps):
        retried(session, lambda: session.default)  # A missing remote or token shows now.
    pick_up(session, progress, steps)
    shipment = Shipment(session, Order())
    required: tuple[str, ...] = ()
    failing = False
    for number, step in enumerate(steps, 1):
        heading = f"[{number}/{len(steps)}] {step.name}"
        if outcome := progress.outcomes.get(step.name):
            session.say(
                f"{heading}: {outcome} in the run that was cut short. --restart repeats it."
            )
        elif holds(
            step.condition, Facts(progress.branch, progress.changed, progress.outcomes, failing)
        ):
            session.say(heading)
            outcome = _outcome(session, replace(step, require=required + step.require), shipment)
        else:
            session.say(f"{heading}: skipped.")
        progress.outcomes[step.name] = outcome or "skipped"
        mark(session, progress, steps)
        state.save(record, progress)
        if outcome not in (None, "skipped") and step.uses in ("checks", "merge", "ship"):
            # What `checks` asked for binds the merge that follows, in a later run too.
            required = required + step.require if step.uses == "checks" else ()
        failing |= outcome == "failed" and not step.optional
    record.unlink()
    ends = list(progress.outcomes.values())
    counts = ", ".join(f"{ends.count(end)} {end}" for end in dict.fromkeys(ends))
    session.say(f"The pipeline {'failed' if failing else 'passed'}: {counts}.")
    return not failing


def plan(session: Session, steps: list[Step]) -> list[str]:
    def told(step: Step) -> str:
        action = f"run `{step.run}`" if step.run else f"built-in `{step.uses}`"
        if step.uses in ("review", "commit", "ship"):
            rest = session.git.unstaged() if step.everything else []
            action += f" of {', '.join(sorted({*session.git.staged(), *rest})) or 'no staged file'}"
        settings = step.texts | step.inputs
        action += "".join(f", {name}={value}" for name, value in settings.items())
        return f"{step.name}: {action}" + f", if {step.when}" * bool(step.when)

    return [told(step) for step in steps]


def _outcome(session: Session, step: Step, shipment: Shipment) -> str:
    session.deadline = time.monotonic() + (step.timeout or float("inf"))
    if step.uses in ("", "commit"):
        shipment.look_again()
    try:
        if step.uses:
            _built_in(session, step, shipment)()
        elif step.heal:
            persist(partial(_command, session, step), partial(_cure, session), Budget())
        else:
            _command(session, step)
    except DiffproofError as error:
        session.say(error.problem if isinstance(error, Failure) else str(error))
        return "failed"
    return "passed"


def _built_in(session: Session, step: Step, shipment: Shipment) -> Callable[[], object]:
    shipment.order = Order(
        message=step.texts.get("message", ""),
        everything=step.everything,
        heal=step.heal,
        checks=step.require,
    )

    def commit() -> None:
        if shipment.review():
            shipment.commit()

    def merge() -> None:
        if not shipment.resume():
            shipment.merge()

    actions: dict[str, Callable[[], object]] = {
        "review": shipment.review,
        "branch": shipment.start_branch,
        "commit": commit,
        "push": shipment.push,
        "pull-request": shipment.propose,
        "checks": shipment.wait,
        "merge": merge,
        "ship": shipment.run,
        "reviewers": lambda: assigning.reviewers(session, None, assign=True),
        "labels": lambda: assigning.label(session, None),
        "deploy": lambda: deploying.deploy(
            session, deploying.Deployment(**step.texts, inputs=step.inputs)
        ),
    }
    return actions[step.uses]


def _command(session: Session, step: Step) -> None:
    left = min(session.deadline - time.monotonic(), step.timeout or COMMAND_TIMEOUT)
    argv = toolchain.shell(f"set -e; exec 2>&1\n{step.run}")
    try:
        done = process.run(argv, cwd=session.root, env=os.environ, timeout=round(max(left, 0), 1))
    except ToolError as error:
        raise Stopped(f"{step.name}: {error.problem}", error.remedy or LONGER) from None
    output = done.stdout.decode(errors="replace").rstrip()
    if output:
        session.say(output)
    if done.returncode:
        log = excerpt(f"Run {step.run}\n{output}")
        raise Failure(f"{step.name} exited with {done.returncode}.", log)


def _cure(session: Session, failure: Failure) -> str:
    """Here the files are the user's own, so a formatter may edit them and a model may not."""
    git = session.git
    for diagnosis in diagnoses(session, failure.output, Target(kind="worktree")):
        if diagnosis.remedy == "rerun":
            time.sleep(session.pace.poll)
            return ""
        if diagnosis.remedy in tools.SUBJECTS:
            staged, loose = git.staged(), set(git.unstaged())
            tools.apply(
                session, diagnosis.remedy, session.root, _changed(session), failure.output, own=True
            )
            # What was wholly staged, or clean, goes on with the remedy in it.
            edited = set(git.paths("diff", "--name-only")) - loose
            if staged and edited:
                git.run("--literal-pathspecs", "add", "--", *edited)
            return ""
        for edit in diagnosis.edits:
            session.say(f"It would edit {edit.path}, from:\n{edit.old}\nto:\n{edit.new}")
    raise Stopped(failure.problem, "No remedy applies.")


def _changed(session: Session) -> list[str]:
    git, default = session.git, session.git.repository.default_branch()
    started = default and git.read("merge-base", default, "HEAD")
    committed = git.changed(started, "HEAD") if started else []
    return sorted({*committed, *git.staged(), *git.unstaged()})
