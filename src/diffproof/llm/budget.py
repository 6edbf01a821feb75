"""The caps of one review. A call reserves the most that it can cost, and settles afterwards."""

import math
import threading
from bisect import bisect_right
from collections import deque
from datetime import UTC, datetime

from msgspec import Struct

from diffproof.core.errors import BudgetError
from diffproof.core.settings import Settings
from diffproof.llm.ledger import Ledger
from diffproof.llm.prices import MICROS, Facts

PRICE_ASSUMED = (
    " The model's price is not known, so a high one was assumed:"
    " set its `input_price` and `output_price` in your config."
)


class Need(Struct, frozen=True, kw_only=True):
    facts: Facts
    sent: int  # An upper bound on the input tokens.
    wanted: int  # Output tokens.
    least: int  # With fewer, the call is not worth making.
    hold_back: float = 0.0

    def cost(self, output: int) -> int:
        return self.facts.most(self.sent, output)


class Grant(Struct, frozen=True):
    day: str
    output: int
    tokens: int
    micros: int


class Budget:
    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self._settings = settings
        self._ledger = ledger
        self._tokens = self._micros = 0  # Spent or reserved.
        self._in_flight = 0
        self._queue: deque[object] = deque()
        self._changed = threading.Condition()

    def reserve(self, need: Need) -> Grant:
        """Callers are served in order, so that what was asked first is not crowded out."""
        ticket = object()
        with self._changed:
            self._queue.append(ticket)
            try:
                self._changed.wait_for(lambda: self._queue[0] is ticket)
                while self._in_flight:
                    try:
                        return self._take(need, max(need.least, need.wanted // 2))
                    except BudgetError:  # Most of what the others reserved will come back.
                        self._changed.wait()
                return self._take(need, need.least)
            finally:
                self._queue.remove(ticket)
                self._changed.notify_all()

    def settle(self, grant: Grant, tokens: int, micros: int) -> None:
        with self._changed:
            self._tokens += tokens - grant.tokens
            self._micros += micros - grant.micros
            self._in_flight -= 1
            self._changed.notify_all()
            if micros != grant.micros:
                self._ledger.add(grant.day, micros - grant.micros)

    def _take(self, need: Need, least: int) -> Grant:
        settings, share = self._settings, 1 - need.hold_back
        output = min(need.wanted, int(settings.token_cap * share) - self._tokens - need.sent)
        if output < least:
            enough = math.ceil((self._tokens + need.sent + need.wanted) / max(share, 0.01))
            raise BudgetError(
                f"The next call could pass the cap of {settings.token_cap:,} tokens.",
                f"Raise `token_cap` to {enough:,} or more.",
            )
        day = datetime.now(UTC).date().isoformat()
        if need.cost(output):
            output = _affordable(need, output, _micros(settings.budget_usd * share) - self._micros)
            if output < least:
                enough = math.ceil((self._micros + need.cost(need.wanted)) / max(share, 0.01) / 1e4)
                raise BudgetError(
                    f"The next call could pass the budget of {_dollars(settings.budget_usd)}.",
                    f"Raise it with --budget {enough / 100:.2f} or more."
                    + (PRICE_ASSUMED if need.facts.assumed else ""),
                )
            output = self._take_daily(day, need, output, least)
        grant = Grant(day, output, need.sent + output, need.cost(output))
        self._tokens += grant.tokens
        self._micros += grant.micros
        self._in_flight += 1
        return grant

    def _take_daily(self, day: str, need: Need, output: int, least: int) -> int:
        cap = self._settings.daily_budget_usd
        if cap is None:
            self._ledger.add(day, need.cost(output))
            return output
        # Later stages need their share of one review, not of the whole day.
        limit = _micros(cap - need.hold_back * min(cap, self._settings.budget_usd))
        while not self._ledger.add(day, need.cost(output), limit):
            output = _affordable(need, output - 1, limit - self._ledger.spent(day))
            if output < least:
                raise BudgetError(
                    f"The next call could pass the daily cap of {_dollars(cap)}.",
                    "Raise `daily_budget_usd`, or wait until midnight UTC.",
                )
        return output


def _affordable(need: Need, output: int, micros: int) -> int:
    """The most output tokens, up to `output`, that this much money covers."""
    return bisect_right(range(output + 1), micros, key=need.cost) - 1


def _micros(dollars: float) -> int:
    return int(min(dollars, 1e9) * MICROS)


def _dollars(amount: float) -> str:
    return f"${amount:.2f}" if round(amount, 2) == amount else f"${amount:g}"
