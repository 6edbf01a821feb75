"""A review's advice, for readers who have the server's Settings and no command line."""

import re

from msgspec.structs import replace

from diffproof.app.models import NO_MODEL
from diffproof.core.review import Gap, Review

WHERE = "in the server's Settings"
NOTICES = {NO_MODEL: f"No model is set, so only the built-in checks ran. Add one {WHERE}."}
ABOUT_MODELS = re.compile(r"--model |--base-url|--env-file|diffproof config set (model|roles)")
BUDGET = re.compile(r"--budget ([\d.]*\d)")


def for_server(review: Review) -> Review:
    notices = tuple(NOTICES.get(notice, notice) for notice in review.notices)
    return replace(review, notices=notices, gaps=tuple(map(_gap, review.gaps)))


def _gap(gap: Gap) -> Gap:
    if ABOUT_MODELS.search(gap.remedy):
        return replace(gap, remedy=f"Set the model, its address and its key {WHERE}.")
    return replace(gap, remedy=BUDGET.sub(r"`budget_usd = \1`", gap.remedy))
