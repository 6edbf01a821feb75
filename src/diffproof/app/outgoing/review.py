"""Review the commits that a push would send."""

from pathlib import Path

from msgspec.structs import replace

from diffproof.app.options import Options
from diffproof.app.outgoing.commits import Outgoing, Push, outgoing
from diffproof.app.outgoing.leaks import leaks
from diffproof.app.review import conclude
from diffproof.app.reviewing.evidence import Evidence, gather
from diffproof.app.reviewing.preparing import prepare
from diffproof.app.reviewing.request import Request
from diffproof.core.errors import DiffproofError
from diffproof.core.events import Emit, Event, discard
from diffproof.core.review import Gap, Review
from diffproof.core.wording import count
from diffproof.workspace.repository import require_repository

HISTORY = "secrets in earlier commits"


def review_push(
    folder: Path, push: Push, options: Options, emit: Emit = discard, *, test_gaps: bool = False
) -> list[Review]:
    """One review for each line of work; none if the remote has every commit."""
    reviews = []
    for work in outgoing(require_repository(folder), push):
        with prepare(folder, work.target, options, emit) as prepared:
            request = _titled(_with_test_gaps(prepared) if test_gaps else prepared, work)
            reviews.append(conclude(request, _with_leaks(request, work, gather(request))))
    return reviews


def _titled(request: Request, work: Outgoing) -> Request:
    title = f"{count(len(work.commits), 'outgoing commit')} for {work.ref.split('/', 2)[-1]}"
    change = replace(request.workspace.change, title=title)
    return replace(request, workspace=replace(request.workspace, change=change))


def _with_test_gaps(request: Request) -> Request:
    if request.mode == "quick":
        return request
    from diffproof.engine.catalogue import load_lenses
    from diffproof.engine.recipes import RECIPES, Find

    lenses, first = request.settings.lenses, RECIPES[request.mode][0]
    if not lenses and isinstance(first, Find) and first.open_choice:  # Ours would replace them.
        known = load_lenses(request.workspace.policy, request.settings)
        lenses = (*first.lenses, *(name for name, lens in known.items() if lens.custom))
    lenses = tuple(dict.fromkeys([*lenses, "test-gap"]))
    return replace(request, settings=replace(request.settings, lenses=lenses))


def _with_leaks(request: Request, work: Outgoing, evidence: Evidence) -> Evidence:
    if "secrets" in request.settings.disabled_tools:
        return evidence
    analysis = evidence.analysis
    request.emit(Event("started", HISTORY))
    try:
        found = leaks(request, work, analysis.findings)
        analysis = replace(analysis, findings=(*analysis.findings, *found))
    except DiffproofError as error:
        gap = Gap(what=HISTORY, reason=error.problem, remedy=error.remedy)
        analysis = replace(analysis, gaps=(*analysis.gaps, gap))
    request.emit(Event("finished", HISTORY))
    return replace(evidence, analysis=analysis)
