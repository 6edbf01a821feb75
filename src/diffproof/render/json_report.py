"""The review as JSON. docs/review.schema.json describes it."""

import msgspec

from diffproof.core.review import Review
from diffproof.render import safe


def render(review: Review) -> str:
    return safe.json(msgspec.to_builtins(review))
