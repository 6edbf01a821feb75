"""What can be learnt about a change without a model."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from diffproof.analyzers.registry import BUILT_IN, join, start
from diffproof.app.learning import recall
from diffproof.app.reviewing.request import Request
from diffproof.core.errors import ToolError
from diffproof.core.events import Event
from diffproof.core.finding import Finding
from diffproof.core.impact import Altered
from diffproof.core.redaction import PLACEHOLDER
from diffproof.core.review import Analysis, Gap
from diffproof.workspace import threads
from diffproof.workspace.opening import Workspace

if TYPE_CHECKING:
    from diffproof.app.delegated.messages import Analysed

NEVER_IGNORED = ("secret", "dependency")
REDACTED_AHEAD = 200  # Files. Of a larger change, the history keeps only the start.


class Evidence(Struct, frozen=True):
    analysis: Analysis
    altered: tuple[Altered, ...] = ()
    memory: recall.Recalled = recall.Recalled()


def gather(request: Request, delegated: "Analysed | None" = None) -> Evidence:
    """`delegated` is what a runner's outside tools found."""
    if not request.workspace.change.files:
        return Evidence(Analysis())
    checks = _start_checks(request, delegated)
    remembered = recall.start(request)
    if request.models:
        threads.import_while_waiting(["diffproof.app.reviewing.briefing", "diffproof.engine.run"])
    impact = _survey(request)
    request.recorder.begin(request.workspace.change, request.mode)
    _redact_ahead(request)
    memory = remembered(impact.altered)
    analysis = join([checks(), impact.analysis, Analysis(notices=memory.notices)])
    leads = [lead for lead in _fit_to_show(request, analysis.leads) if not lead.dropped]
    findings = _fit_to_show(request, analysis.findings)
    analysis = replace(analysis, findings=findings, leads=tuple(leads))
    return Evidence(analysis, impact.altered, memory)


def _start_checks(request: Request, delegated: "Analysed | None") -> Callable[[], Analysis]:
    job, emit = request.job(), request.emit
    if not delegated:
        return start(job, emit)
    from diffproof.app.delegated.analysis import take_in

    built_in = start(job, emit, BUILT_IN)
    return lambda: join([built_in(), take_in(delegated, job, emit)])


def _redact_ahead(request: Request) -> None:
    """The prompts and the history both show the diff, and the tools leave time to prepare it."""
    workspace = request.workspace
    for file in workspace.change.reviewable()[:REDACTED_AHEAD]:
        workspace.head.shown(file.path)
        if file.old_path and file.removed_lines():
            workspace.base.shown(file.old_path)


def _survey(request: Request) -> Evidence:
    if "impact" in request.settings.disabled_tools:
        return Evidence(Analysis())
    request.emit(Event("started", "impact"))
    try:
        if request.models:
            request.survey.search_ahead()
        listed = request.models or request.options.lists_impact
        altered = request.survey.altered() if listed else ()
        return Evidence(request.survey.analysis(), altered)
    except ToolError as error:
        gap = Gap(what="the impact search", reason=error.problem, remedy=error.remedy)
        return Evidence(Analysis(gaps=(gap,)))
    finally:
        request.emit(Event("finished", "impact"))


def _fit_to_show(request: Request, findings: Sequence[Finding]) -> tuple[Finding, ...]:
    reasons = {path: request.exclusions.reason(path) for path in {f.path for f in findings}}
    return tuple(
        replace(finding, dropped=f"its file is skipped: {reasons[finding.path]}")
        if reasons[finding.path] and finding.category not in NEVER_IGNORED
        else finding
        for finding in (_without_concealed(request.workspace, each) for each in findings)
    )


def _without_concealed(workspace: Workspace, finding: Finding) -> Finding:
    """One analyzer may quote a line before another finds a secret in it."""
    trees = {"base": workspace.base, "head": workspace.head}
    evidence = (
        replace(cited, detail=PLACEHOLDER)
        if cited.kind == "code" and trees[cited.side].is_concealed(cited.path, cited.line)
        else cited
        for cited in finding.evidence
    )
    return replace(finding, evidence=tuple(evidence))
