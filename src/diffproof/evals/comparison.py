"""Two runs side by side, on the cases that both have."""

from msgspec import Struct

from diffproof.core.errors import UsageError
from diffproof.evals.measures import Measures, measure
from diffproof.evals.results import Outcome, Run

LOWER_IS_BETTER = {"false_blocks", "false_alarms"}


class Comparison(Struct, frozen=True, kw_only=True):
    labels: tuple[str, str]
    before: Measures
    after: Measures
    regressions: tuple[str, ...]
    lost: tuple[str, ...]  # Cases with fewer defects found than before.
    gained: tuple[str, ...]


def compare(first: Run, second: Run, tolerance: float) -> Comparison:
    later = {outcome.id: outcome for outcome in second.outcomes}
    pairs = [(outcome, later[outcome.id]) for outcome in first.outcomes if outcome.id in later]
    if not pairs:
        raise UsageError("The two runs share no case.", "Run both on the same cases.")
    before, after = measure([old for old, _ in pairs]), measure([new for _, new in pairs])
    regressions = [
        f"{name.replace('_', ' ')} went from {old.value:.0%} to {new.value:.0%}"
        for name, old in before.rates.items()
        if (new := after.rates.get(name))
        and (new.value - old.value) * (1 if name in LOWER_IS_BETTER else -1) > tolerance
    ]
    if after.incomplete > before.incomplete:
        regressions.append(
            f"incomplete reviews went from {before.incomplete} to {after.incomplete}"
        )
    return Comparison(
        labels=(first.label, second.label),
        before=before,
        after=after,
        regressions=tuple(regressions),
        lost=tuple(old.id for old, new in pairs if _found(new) < _found(old)),
        gained=tuple(old.id for old, new in pairs if _found(new) > _found(old)),
    )


def _found(outcome: Outcome) -> int:
    return sum(defect.found for defect in outcome.defects)
