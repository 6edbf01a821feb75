"""Calls that gave no answer, as gaps that say what is left and what would cover it."""

import math
from collections import defaultdict
from collections.abc import Sequence

from diffproof.core.errors import BudgetError
from diffproof.core.review import Gap
from diffproof.engine.draft import Draft, Miss

ANSWER_TOKENS = 16_000  # A call reserves room for its answer as well as its prompt.


def gaps_of(draft: Draft) -> list[Gap]:
    """In an order that does not depend on which thread failed first."""
    unpaid = [miss for miss in draft.misses if isinstance(miss.error, BudgetError)]
    groups: dict[tuple[str, str], list[Miss]] = defaultdict(list)
    for miss in sorted(draft.misses, key=lambda miss: (miss.what, miss.paths, miss.error.problem)):
        groups[miss.what, "" if isinstance(miss.error, BudgetError) else miss.error.problem].append(
            miss
        )
    return [
        Gap(
            what=what,
            reason=first.problem,
            remedy=(first.remedy if problem else _enough(draft, unpaid) or first.remedy)
            or "Run `diffproof status` to check the model, then review again.",
            paths=tuple(sorted({path for miss in misses for path in miss.paths})),
        )
        for (what, problem), misses in groups.items()
        for first in [misses[0].error]
    ]


def _enough(draft: Draft, unpaid: Sequence[Miss]) -> str:
    """Caps under which even a review from scratch would have made every call."""
    settings, used = draft.brief.settings, draft.models.usage()
    share = 1 - max(miss.hold_back for miss in unpaid)
    left = sum(draft.models.estimate(miss.role, miss.tokens) or 0 for miss in unpaid)
    dollars = math.ceil((used.cost_usd + left) / share * 100) / 100
    tokens = used.input_tokens + used.output_tokens
    tokens += sum(miss.tokens + ANSWER_TOKENS for miss in unpaid)
    tokens = math.ceil(tokens / share / 1000) * 1000
    raised = [f"--budget {dollars:.2f}"] if left and dollars > settings.budget_usd else []
    raised += [f"`token_cap = {tokens}`"] if tokens > settings.token_cap else []
    return f"Review again with {' and '.join(raised)} to cover the rest." if raised else ""
