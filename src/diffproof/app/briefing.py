"""What the engine is told."""

from diffproof.app.evidence import Evidence
from diffproof.app.request import Request
from diffproof.engine.brief import Brief


def brief(request: Request, evidence: Evidence) -> Brief:
    return Brief(
        workspace=request.workspace,
        settings=request.settings,
        mode=request.mode,
        analysis=evidence.analysis,
        surveyor=request.survey,
        excluded=request.exclusions.reason,
    )
