"""Calls that gave no answer, as gaps that say what is left and what would cover it."""

import math
from collections import defaultdict
from collections.abc import Sequence

from diffproof.core.errors import BudgetError
from diffproof.core.review import Gap
from diffproof.engine.draft import Draft, Miss

USUAL_ANSWER, LONGEST_ANSWER = 2000, 16_000  # Tokens.
RESERVED = 4  # A call reserves a token for each byte of its prompt.
CHECK = "Run `diffproof status` to check the model, then review again."


def gaps_of(draft: Draft) -> list[Gap]:
    """One for each lens and cause, in an order that does not depend on which thread ran first."""
    unpaid = [miss for miss in draft.misses if isinstance(miss.error, BudgetError)]
    enough = _enough(draft, unpaid) if unpaid else ""
    groups: dict[tuple[str, str], list[Miss]] = defaultdict(list)
    for miss in sorted(draft.misses, key=lambda miss: (miss.what, miss.paths, miss.error.problem)):
        groups[miss.what, miss.error.problem].append(miss)
    return [
        Gap(
            what=what,
            reason=problem,
            remedy=(isinstance(error, BudgetError) and enough) or error.remedy or CHECK,
            paths=tuple(sorted({path for miss in misses for path in miss.paths})),
        )
        for (what, problem), misses in groups.items()
        for error in [misses[0].error]
    ]


def _enough(draft: Draft, unpaid: Sequence[Miss]) -> str:
    """Caps that would have let every call through. Only one needs room for the longest answer."""
    settings, used, estimate = draft.brief.settings, draft.models.usage(), draft.models.estimate
    share = 1 - max(miss.hold_back for miss in unpaid)
    answer_costs = [estimate(miss.role, 0) or 0 for miss in unpaid]
    left = sum(estimate(miss.role, miss.tokens) or 0 for miss in unpaid)
    left += max(answer_costs) - sum(answer_costs) * (1 - USUAL_ANSWER / LONGEST_ANSWER)
    dollars = math.ceil((used.cost_usd + left) / share * 100) / 100
    tokens = used.input_tokens + used.output_tokens + LONGEST_ANSWER
    tokens += sum(miss.tokens + USUAL_ANSWER for miss in unpaid)
    tokens += RESERVED * max(miss.tokens for miss in unpaid)
    tokens = math.ceil(tokens / share / 1000) * 1000
    raised = [f"--budget {dollars:.2f}"] if left and dollars > settings.budget_usd else []
    raised += [f"`token_cap = {tokens}`"] if tokens > settings.token_cap else []
    daily = ", if `daily_budget_usd` allows" * (settings.daily_budget_usd is not None)
    return f"To cover the rest, review again with {' and '.join(raised)}{daily}." if raised else ""
