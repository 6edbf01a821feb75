"""Run every tool over a project, and have a model read its riskiest files."""

import math
from pathlib import Path

from msgspec.structs import replace

from diffproof.analyzers.outside import catalog
from diffproof.app.models import NO_MODEL
from diffproof.app.options import Options
from diffproof.app.project.health import summarise
from diffproof.app.project.risks import survey
from diffproof.app.project.whole import CODE, History, only, recent_history, regraded, whole_tree
from diffproof.app.reviewing.briefing import brief
from diffproof.app.reviewing.evidence import Evidence, gather
from diffproof.app.reviewing.keeping import keep
from diffproof.app.reviewing.report import assemble
from diffproof.app.reviewing.request import Request
from diffproof.app.reviewing.triage import triage
from diffproof.core.change import FileChange
from diffproof.core.chat import Models, estimate_tokens
from diffproof.core.errors import ModelError
from diffproof.core.events import Emit, Event, discard
from diffproof.core.finding import COSMETIC
from diffproof.core.health import Audit, points, ships
from diffproof.core.review import Opinion
from diffproof.core.wording import some
from diffproof.engine import risk
from diffproof.engine.gaps import LONGEST_ANSWER, RESERVED, USUAL_ANSWER
from diffproof.engine.parts import MAX_DIFF_TOKENS, OUR_TOKENS, plan
from diffproof.engine.recipes import Find
from diffproof.engine.run import run_recipe, steps_of
from diffproof.workspace.syntax import extension

FINDING_SHARE = 0.8  # Of each cap. The rest is for checking what was found.


def audit(
    folder: Path, path: str | None, top: int, most: int, options: Options, emit: Emit = discard
) -> Audit:
    """A model reads `most` files at most."""
    with whole_tree(folder, path, options, emit) as prepared:
        request = _for_audit(prepared)
        evidence = gather(request)
        evidence = replace(evidence, analysis=regraded(evidence.analysis))
        history = recent_history(request.workspace.repository)
        opinion, chosen = _consult(request, evidence, history, most)
        risks = survey(request.workspace, history)
        # An installed tool may have measured the same function or found the same copy.
        ours = {(f.path, f.line, f.category) for f in risks.findings}
        others = [
            f
            for f in opinion.findings
            if f.category not in COSMETIC or (f.path, f.line, f.category) not in ours
        ]
        findings, holds = triage(request, [*others, *risks.findings])
        review = keep(request, evidence, assemble(request, evidence, opinion, findings, holds))
        failed = {path for gap in opinion.gaps for path in gap.paths}
        read = [path for path in chosen if path not in failed]
        unread = {file.path for file in request.workspace.change.reviewable()}.difference(read)
        return Audit(
            health=summarise(request, review, history, risks, top),
            model_read=tuple(read),
            model_unread=tuple(sorted(unread)),
            review=review,
        )


def _for_audit(request: Request) -> Request:
    """With no change there is no impact to trace. Tools that are left out are named."""
    settings = request.settings
    notices = tuple(notice for notice in request.notices if notice != NO_MODEL)
    decided = {*settings.enabled_tools, *settings.disabled_tools}
    listed = catalog.listing(settings)
    if waiting := [t.name for t in listed if t.networked and t.installed and t.name not in decided]:
        notices += (f"These use the network, so run only with --enable-tool: {some(waiting)}.",)
    settings = replace(settings, disabled_tools=(*settings.disabled_tools, "impact"))
    return replace(request, settings=settings, notices=notices)


def _consult(
    request: Request, evidence: Evidence, history: History, most: int
) -> tuple[Opinion, list[str]]:
    """The opinion, and the files that the model was given."""
    if not request.models:
        return Opinion(findings=evidence.analysis.findings), []
    request.emit(Event("started", "choosing files"))
    ranked = _riskiest(request, evidence, history) if request.mode != "quick" else []
    chosen = _affordable(request, request.models, evidence, ranked[:most])
    request.emit(Event("finished", "choosing files"))
    paths = [file.path for file in chosen]
    leads = tuple(lead for lead in evidence.analysis.leads if lead.path in paths)
    evidence = replace(evidence, analysis=replace(evidence.analysis, leads=leads))
    return run_recipe(brief(only(request, chosen), evidence), request.models, request.emit), paths


def _riskiest(request: Request, evidence: Evidence, history: History) -> list[FileChange]:
    """Shipped code first, by what it deals with, how often it changes and what the tools found."""
    told = brief(only(request, ()), evidence)  # Counting every file's users would take minutes.
    found: dict[str, float] = {}
    for finding in evidence.analysis.findings:
        found[finding.path] = found.get(finding.path, 0) + points([finding])

    def rank(file: FileChange) -> tuple[bool, float]:
        past = math.log2(1 + len(history[file.path])) + math.log2(1 + found.get(file.path, 0))
        return not ships(file.path), -risk.assess(told, file)[0] - past

    files = request.workspace.change.reviewable()
    return sorted((f for f in files if f.hunks and extension(f.path) in CODE), key=rank)


def _affordable(
    request: Request, models: Models, evidence: Evidence, ranked: list[FileChange]
) -> list[FileChange]:
    """Whole files that fit the caps. With no room, one, so that a gap says what it needs."""
    try:
        window, calls = models.info("finder").prompt_tokens, _calls(request, models)
    except ModelError:  # The review itself reports it.
        return ranked[:1]
    chosen = _filling(request, ranked, calls * MAX_DIFF_TOKENS)
    while len(chosen) > 1:
        # Related files stay together, so prompts are seldom full: only a plan can count them.
        parts = len(plan(brief(only(request, chosen), evidence), window))
        if parts <= calls:
            break
        chosen = chosen[: min(math.ceil(len(chosen) * calls / parts), len(chosen) - 1)]
    return chosen or ranked[:1]


def _filling(request: Request, ranked: list[FileChange], room: float) -> list[FileChange]:
    chosen = []
    for file in ranked:
        if (size := estimate_tokens(request.workspace.head.text(file.path) or "")) <= room:
            room -= size
            chosen.append(file)
    return chosen


def _calls(request: Request, models: Models) -> float:
    """How many prompts each lens can be sent."""
    settings = request.settings
    finds = [step for step in steps_of(request.mode, settings) if isinstance(step, Find)]
    lenses = max(sum(len(step.lenses) for step in finds) + len(settings.lenses), 1)
    prompt = MAX_DIFF_TOKENS + settings.context_tokens + OUR_TOKENS
    # A call must have room for its worst case, so the last one needs more than it uses.
    calls = (settings.token_cap * FINDING_SHARE - RESERVED * prompt) / (prompt + USUAL_ANSWER)
    answer = models.estimate("finder", 0) or 0
    asking = (models.estimate("finder", prompt) or 0) - answer
    if cost := asking / RESERVED + answer * USUAL_ANSWER / LONGEST_ANSWER:
        calls = min(calls, (settings.budget_usd * FINDING_SHARE - asking) / cost)
    return calls / lenses
