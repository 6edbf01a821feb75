"""The cost table: what each lens of each stage spent on each model."""

import threading
from collections import Counter, defaultdict
from typing import Any

from diffproof.core.chat import Prompt
from diffproof.core.review import Spend, Usage
from diffproof.llm.prices import MICROS

COUNTS = ("calls", "cache_hits", "input_tokens", "output_tokens")


class Tally:
    def __init__(self) -> None:
        self._rows: dict[tuple[str, str, str, bool], Counter[str]] = defaultdict(Counter)
        self._lock = threading.Lock()

    def add(self, prompt: Prompt, model: str, priced: bool, **counts: int) -> None:
        """`counts` are those of COUNTS, and `micros`."""
        with self._lock:
            self._rows[prompt.stage, prompt.lens, model, priced].update(counts)

    def usage(self) -> Usage:
        with self._lock:
            stages = list(dict.fromkeys(stage for stage, *_ in self._rows))
            rows = sorted(self._rows.items(), key=lambda row: (stages.index(row[0][0]), row[0]))
            total = sum(self._rows.values(), Counter[str]())
            by_stage = tuple(
                Spend(stage=stage, lens=lens, model=model, priced=priced, **_fields(counts))
                for (stage, lens, model, priced), counts in rows
            )
        return Usage(by_stage=by_stage, **_fields(total))


def _fields(counts: Counter[str]) -> dict[str, Any]:
    return {name: counts[name] for name in COUNTS} | {"cost_usd": counts["micros"] / MICROS}
