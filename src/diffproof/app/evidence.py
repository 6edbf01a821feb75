"""What can be learnt about a change without a model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from diffproof.analyzers.registry import BUILT_IN, analyse, join
from diffproof.app import recall
from diffproof.app.request import Request
from diffproof.core.errors import ToolError
from diffproof.core.events import Event
from diffproof.core.finding import Finding
from diffproof.core.impact import Altered
from diffproof.core.review import Analysis, Gap
from diffproof.workspace import threads

if TYPE_CHECKING:
    from diffproof.app.delegated.messages import Analysed

NEVER_IGNORED = ("secret", "dependency")


class Evidence(Struct, frozen=True):
    analysis: Analysis
    altered: tuple[Altered, ...] = ()
    memory: recall.Recalled = recall.Recalled()


def gather(request: Request, delegated: "Analysed | None" = None) -> Evidence:
    """`delegated` is what a runner's outside tools found."""
    request.recorder.begin(request.workspace.change, request.mode)
    if not request.workspace.change.files:
        return Evidence(Analysis())
    remembered = recall.start(request)
    checks = threads.start(lambda: _analyse(request, delegated))
    impact = _survey(request)
    memory = remembered(impact.altered)
    analysis = join([checks(), impact.analysis, Analysis(notices=memory.notices)])
    leads = [lead for lead in _outside_ignored(request, analysis.leads) if not lead.dropped]
    findings = _outside_ignored(request, analysis.findings)
    analysis = replace(analysis, findings=findings, leads=tuple(leads))
    return Evidence(analysis, impact.altered, memory)


def _analyse(request: Request, delegated: "Analysed | None") -> Analysis:
    if not delegated:
        return analyse(request.job(), request.emit)
    from diffproof.app.delegated.analysis import take_in

    job, emit = request.job(), request.emit
    return join([analyse(job, emit, BUILT_IN), take_in(delegated, job, emit)])


def _survey(request: Request) -> Evidence:
    if "impact" in request.settings.disabled_tools:
        return Evidence(Analysis())
    request.emit(Event("started", "impact"))
    try:
        return Evidence(request.survey.analysis(), request.survey.altered())
    except ToolError as error:
        gap = Gap(what="the impact search", reason=error.problem, remedy=error.remedy)
        return Evidence(Analysis(gaps=(gap,)))
    finally:
        request.emit(Event("finished", "impact"))


def _outside_ignored(request: Request, findings: Sequence[Finding]) -> tuple[Finding, ...]:
    reasons = {path: request.exclusions.reason(path) for path in {f.path for f in findings}}
    return tuple(
        replace(finding, dropped=f"its file is skipped: {reasons[finding.path]}")
        if reasons[finding.path] and finding.category not in NEVER_IGNORED
        else finding
        for finding in findings
    )
