"""Rates with 95% intervals, for a whole run and for each language and kind of defect."""

import random
from collections.abc import Iterable, Sequence
from math import sqrt
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from diffproof.evals.results import Outcome, Run

Z = 1.96
RESAMPLES = 400


class Rate(Struct, frozen=True):
    value: float
    low: float
    high: float
    hits: int | None = None
    total: int | None = None


class Measures(Struct, frozen=True, kw_only=True):
    cases: int
    incomplete: int
    rates: dict[str, Rate]  # Without those that have nothing to count.
    tokens: int
    cost_usd: float
    median_seconds: float


def by_group(run: Run) -> dict[str, Measures]:
    outcomes = run.outcomes
    groups = {"all": list(outcomes)}
    for language in sorted({outcome.language for outcome in outcomes}):
        groups[f"language: {language}"] = [o for o in outcomes if o.language == language]
    for kind in sorted({defect.kind for outcome in outcomes for defect in outcome.defects}):
        only = [replace(o, defects=tuple(d for d in o.defects if d.kind == kind)) for o in outcomes]
        groups[f"kind: {kind}"] = [outcome for outcome in only if outcome.defects]
    return {name: measure(members) for name, members in groups.items()}


def measure(outcomes: Sequence[Outcome]) -> Measures:
    defects = [defect for outcome in outcomes for defect in outcome.defects]
    clean = [outcome for outcome in outcomes if not outcome.defects]
    rates = {
        "precision": _wilson(f.true for outcome in outcomes for f in outcome.findings),
        "recall": _wilson(defect.found for defect in defects),
        "f1": _bootstrap_f1(outcomes) if defects else None,
        "false_blocks": _wilson(outcome.status in ("failed", "needs_human") for outcome in clean),
        "false_alarms": _wilson(bool(outcome.findings) for outcome in clean),
        "needs_shown": _wilson(defect.shown for defect in defects if defect.shown is not None),
    }
    return Measures(
        cases=len(outcomes),
        incomplete=sum(not outcome.complete for outcome in outcomes),
        rates={name: rate for name, rate in rates.items() if rate},
        tokens=sum(outcome.tokens for outcome in outcomes),
        cost_usd=round(sum(outcome.cost_usd for outcome in outcomes), 4),
        median_seconds=median(outcome.seconds for outcome in outcomes),
    )


def _wilson(trials: Iterable[bool]) -> Rate | None:
    results = list(trials)
    hits, total = sum(results), len(results)
    if not total:
        return None
    centre = (hits + Z * Z / 2) / (total + Z * Z)
    spread = Z * sqrt(hits * (total - hits) / total + Z * Z / 4) / (total + Z * Z)
    return Rate(hits / total, max(0.0, centre - spread), min(1.0, centre + spread), hits, total)


def _f1(outcomes: Sequence[Outcome]) -> float:
    true = [finding.true for outcome in outcomes for finding in outcome.findings]
    found = [defect.found for outcome in outcomes for defect in outcome.defects]
    if not any(true) or not any(found):
        return 0.0
    return 2 / (len(true) / sum(true) + len(found) / sum(found))


def _bootstrap_f1(outcomes: Sequence[Outcome]) -> Rate:
    draw = random.Random(0).choices
    samples = sorted(_f1(draw(outcomes, k=len(outcomes))) for _ in range(RESAMPLES))
    tail = RESAMPLES // 40
    return Rate(_f1(outcomes), samples[tail], samples[-tail - 1])
