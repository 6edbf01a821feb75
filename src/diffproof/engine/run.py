"""Run a mode's recipe on a change."""

from collections.abc import Sequence
from typing import assert_never

from diffproof.core.chat import Models
from diffproof.core.errors import unknown_name
from diffproof.core.events import Emit, Event
from diffproof.core.review import Opinion
from diffproof.core.settings import Settings
from diffproof.engine.brief import Brief
from diffproof.engine.catalogue import Lens, load_lenses, pick
from diffproof.engine.challenge import challenge
from diffproof.engine.debate import debate
from diffproof.engine.draft import Claim, Draft
from diffproof.engine.enhance import enhance
from diffproof.engine.find import find
from diffproof.engine.gaps import gaps_of
from diffproof.engine.judge import judge
from diffproof.engine.merge import merge
from diffproof.engine.prove import prove
from diffproof.engine.recipes import (
    RECIPES,
    Challenge,
    Debate,
    Enhance,
    Find,
    Judge,
    Merge,
    Prove,
    Step,
)
from diffproof.workspace.testing import TestRunner

MOST_ANNOUNCED = 50
# The share of the budget that earlier steps leave to a step.
SHARES = {Find: 0.3, Merge: 0, Challenge: 0.2, Debate: 0.3, Prove: 0.1, Judge: 0.05, Enhance: 0.05}


def run_recipe(brief: Brief, models: Models, emit: Emit) -> Opinion:
    """A model's failure is never raised: it becomes a gap, and the tools' findings survive."""
    steps = steps_of(brief.mode, brief.settings)
    lenses = _lenses(brief, steps)
    tests = TestRunner(brief.workspace, brief.settings)
    draft = Draft(brief, models, emit, tests, [Claim(found) for found in brief.analysis.findings])
    if brief.settings.prove and Prove() not in steps:
        draft.notices.append(f"Nothing was put to a test: `{brief.mode}` has no proof stage.")
    announced: set[str] = set()
    _announce(draft, announced)
    for index, step in enumerate(steps):
        draft.hold_back = sum(SHARES[type(later)] for later in steps[index + 1 :])
        _perform(draft, step, lenses.get(index, []))
        _announce(draft, announced)
    return Opinion(
        findings=tuple(claim.finding for claim in draft.claims),
        gaps=tuple(dict.fromkeys([*gaps_of(draft), *draft.gaps])),
        notices=tuple(dict.fromkeys(draft.notices)),
        deliberation=draft.deliberation,
    )


def steps_of(mode: str, settings: Settings) -> list[Step]:
    if mode not in RECIPES:
        raise unknown_name("mode", mode, RECIPES)
    steps = list(RECIPES[mode])
    if settings.prove and steps and Prove() not in steps:
        steps.append(Prove())
    if settings.enhance:
        steps.append(Enhance())
    return steps


def _announce(draft: Draft, announced: set[str]) -> None:
    """For those who watch. A later step, or a dismissal, may still drop any of them."""
    for found in (claim.finding for claim in draft.claims if not claim.finding.dropped):
        line = f"{found.path}:{found.line} {found.title}"
        if line not in announced and len(announced) < MOST_ANNOUNCED:
            announced.add(line)
            draft.emit(Event("note", "candidate findings", f"{found.severity} {line}"))


def _lenses(brief: Brief, steps: Sequence[Step]) -> dict[int, list[Lens]]:
    """Those of each find step, by its place. The `lenses` setting applies to the first."""
    known = load_lenses(brief.workspace.policy, brief.settings)
    wanted = [lens.name for lens in pick(known, brief.settings.lenses)]
    chosen: dict[int, list[Lens]] = {}
    for index, step in enumerate(steps):
        if isinstance(step, Find):
            names = [*step.lenses, *([] if chosen else wanted)]
            if step.open_choice:
                names = wanted or [*names, *(name for name, lens in known.items() if lens.custom)]
            chosen[index] = pick(known, names)
    return chosen


def _perform(draft: Draft, step: Step, lenses: list[Lens]) -> None:
    match step:
        case Find():
            find(draft, step, lenses)
        case Merge():
            merge(draft)
        case Challenge():
            challenge(draft, draft.parts, tools=step.tools)
        case Debate():
            debate(draft, step.rounds)
        case Prove():
            prove(draft)
        case Judge():
            judge(draft)
        case Enhance():
            enhance(draft)
        case _:
            assert_never(step)
