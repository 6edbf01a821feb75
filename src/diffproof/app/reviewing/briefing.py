"""What the engine is told."""

from diffproof.app.index.review_search import searcher
from diffproof.app.reviewing.evidence import Evidence
from diffproof.app.reviewing.request import Request
from diffproof.core.errors import ModelError
from diffproof.core.finding import Excerpt
from diffproof.engine.brief import Brief
from diffproof.engine.parts import plan

USUAL_ROOM = 100_000  # Tokens of prompt that a hosted model takes.


def brief(request: Request, evidence: Evidence) -> Brief:
    return Brief(
        workspace=request.workspace,
        settings=request.settings,
        mode=request.mode,
        analysis=evidence.analysis,
        surveyor=request.survey,
        excluded=request.exclusions.reason,
        notes=evidence.memory.lines,
        search=searcher(request),
    )


def first_context(request: Request, evidence: Evidence) -> list[Excerpt]:
    """The code beyond the diff that the first prompts hold, or would hold with a model."""
    try:
        room = request.models.info("finder").prompt_tokens if request.models else USUAL_ROOM
    except ModelError:
        room = USUAL_ROOM
    parts = plan(brief(request, evidence), room)
    return [context.excerpt for part in parts for context in part.impact.context]
