"""A review from start to end: prepare, gather, conclude.

Each step's code is loaded when it is reached, or before that while another program runs.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from diffproof.app.options import Options
from diffproof.app.reviewing.preparing import prepare
from diffproof.core.change import Target
from diffproof.core.events import Emit, discard
from diffproof.core.review import Opinion, Review

if TYPE_CHECKING:
    from diffproof.app.reviewing.evidence import Evidence
    from diffproof.app.reviewing.request import Request


def review(folder: Path, target: Target, options: Options, emit: Emit = discard) -> Review:
    with prepare(folder, target, options, emit) as request:
        from diffproof.app.reviewing.evidence import gather

        return conclude(request, gather(request))


def conclude(request: "Request", evidence: "Evidence") -> Review:
    """Run the mode's recipe, then what no recipe can omit: dismissals, the gate and redaction."""
    from diffproof.app.reviewing.keeping import keep
    from diffproof.app.reviewing.report import assemble
    from diffproof.app.reviewing.triage import triage

    opinion = consult(request, evidence)
    findings, holds = triage(request, opinion.findings)
    return keep(request, evidence, assemble(request, evidence, opinion, findings, holds))


def consult(request: "Request", evidence: "Evidence") -> Opinion:
    if not request.models or not request.workspace.change.reviewable():
        return Opinion(findings=evidence.analysis.findings)
    from diffproof.app.reviewing.briefing import brief
    from diffproof.engine.run import run_recipe

    return run_recipe(brief(request, evidence), request.models, request.emit)
