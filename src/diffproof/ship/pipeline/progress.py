"""How far a pipeline has come, and whether a later run may carry on from there."""

from collections.abc import Sequence

from msgspec import Struct

from diffproof.ship import committing
from diffproof.ship.branch import Branch
from diffproof.ship.errors import Stopped
from diffproof.ship.loop import retried
from diffproof.ship.pipeline.reading import Step
from diffproof.ship.session import Session

SENDING = ("commit", "push", "pull-request", "checks", "merge", "ship")
RESTART = "run it with --restart to start over."


class Progress(Struct):
    """`branch` and `changed` are as the run found them, so a merge does not alter a condition."""

    branch: str
    changed: list[str]
    outcomes: dict[str, str] = {}
    # As the last step left them: the branch, and the files that a commit would hold.
    at: str = ""
    tree: str = ""


def mark(session: Session, progress: Progress, steps: Sequence[Step]) -> None:
    progress.at = session.git.branch() or ""
    progress.tree = _tree(session, progress, steps)


def pick_up(session: Session, progress: Progress, steps: Sequence[Step]) -> None:
    """The steps that passed say nothing of other work, so none is sent on their word."""
    git, left = session.git, _left(progress, steps)
    if not (progress.outcomes and any(step.uses in SENDING for step in left)):
        return
    here, default = git.current(), retried(session, lambda: session.default)
    if here != progress.at:
        if left[0].uses in ("merge", "ship") and here == default and _merged(session, progress.at):
            progress.outcomes[left[0].name] = "passed"
            return
        started = progress.at == default and left[0].uses in ("branch", "ship")
        if not (started and here.startswith("ship/")):
            problem = f"This pipeline was cut short on {progress.at}, and you are on {here}."
            raise Stopped(problem, f"Switch back, or {RESTART}")
    tree = _tree(session, progress, steps)
    # A remedy changes the files too, but it has been pushed.
    last = Branch(session, here).last if here != default else None
    pushed = [git.tracking_ref(here), *([last.head] if last else [])]
    if tree not in (progress.tree, *(git.read("rev-parse", f"{c}^{{tree}}") for c in pushed)):
        raise Stopped(
            "The files have changed since this pipeline was cut short.", RESTART.capitalize()
        )


def _left(progress: Progress, steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step.name not in progress.outcomes]


def _tree(session: Session, progress: Progress, steps: Sequence[Step]) -> str:
    left = _left(progress, steps)
    if session.git.unfinished() or not any(step.uses in SENDING for step in left):
        return ""
    everything = any(step.everything for step in left)
    return retried(session, lambda: committing.trial_tree(session, everything))


def _merged(session: Session, name: str) -> bool:
    last = Branch(session, name).last if name else None
    return bool(last and last.merged)
