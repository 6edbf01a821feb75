"""Ask a model about a change, within the budget and the settings of a review."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from diffproof.app.reviewing.briefing import brief
from diffproof.app.reviewing.evidence import Evidence
from diffproof.app.reviewing.preparing import prepare
from diffproof.app.reviewing.request import Request
from diffproof.core.change import Target
from diffproof.core.chat import Message, Prompt
from diffproof.core.errors import ModelError
from diffproof.core.review import Analysis
from diffproof.engine import answers, listing
from diffproof.engine.prose import clipped, fenced, joined
from diffproof.ship.session import Session

T = TypeVar("T")
MAX_TOKENS = 16_000
MAX_FILES = 30


def consult(
    session: Session,
    target: Target,
    stage: str,
    system: str,
    shape: type[T],
    sections: Callable[[Request], Sequence[tuple[str, str]]],
) -> T | None:
    """The model sees the headed `sections`, then the diff. None if it gives no usable answer."""
    options = replace(session.options, flags=session.options.flags | {"mode": "simple"})
    try:
        with prepare(session.root, target, options) as request:
            assert request.models
            room = min(request.models.info("finder").prompt_tokens * 3 // 4, MAX_TOKENS)
            told = brief(request, Evidence(Analysis()))
            files = request.workspace.change.reviewable()[:MAX_FILES]
            diff = joined(*(listing.text_of([listing.of_diff(told, file)]) for file in files))
            parts = [*sections(request), ("The diff", diff)]
            text = joined(
                *(fenced(name, clipped(data, room // len(parts))) for name, data in parts)
            )
            prompt = Prompt(
                role="finder",
                stage=stage,
                lens=stage,
                system=system,
                messages=(Message("user", text),),
                schema=answers.schema_of(shape),
            )
            return request.models.ask(prompt, lambda reply: answers.read(reply.text, shape))
    except ModelError as error:
        session.say(f"The model gave no {stage}. {error}")
        return None
