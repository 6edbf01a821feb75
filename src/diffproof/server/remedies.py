"""Advice for readers who have the server's Settings and no command line."""

import re

from msgspec.structs import replace

from diffproof.app import advice
from diffproof.app.models import NO_MODEL
from diffproof.app.pulls.pull_review import AWAITING
from diffproof.core.review import Review
from diffproof.server.outsiders import USED_UP

WHERE = "in the server's Settings"
ABOUT_MODELS = re.compile(
    r"--model |--base-url|--env-file|diffproof (status|config set (model|roles))"
)


def for_server(review: Review) -> Review:
    gaps = tuple(replace(gap, reason=USED_UP) if gap == AWAITING else gap for gap in review.gaps)
    return advice.reworded(replace(review, gaps=gaps), worded)


def worded(text: str) -> str:
    if text == NO_MODEL:
        return f"No model is set, so only the built-in checks ran. Add one {WHERE}."
    if ABOUT_MODELS.search(text):
        return f"Set the model, its address and its key {WHERE}."
    return advice.without_flags(text, commands=False)
