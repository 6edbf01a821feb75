"""What a model costs and how much it holds."""

import math
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec import Struct

from diffproof.core.errors import UsageError
from diffproof.core.settings import Settings
from diffproof.llm.endpoints import Endpoint
from diffproof.llm.wire import Tokens
from diffproof.workspace.cache import Cache

DEFAULT_WINDOW = 32_000
# Money is counted in whole millionths of a dollar, so that sums are exact.
MICROS = 1_000_000
RATE_NAMES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")


class Rates(Struct, frozen=True):
    """Dollars for a million tokens, in calls with more than `above` tokens of input."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    above: int = -1


# For a model that certainly charges but is not on the list: dearer than all but the largest.
ASSUMED = Rates(5, 25, 5, 6.25)


class Facts(Struct, frozen=True):
    window: int = DEFAULT_WINDOW
    tiers: tuple[Rates, ...] = ()  # Empty if the price is unknown.
    assumed: bool = False  # The tiers are for the caps alone, and no cost is reported.
    day: str = ""  # The only one on which this holds, for a price that changes with the date.

    @property
    def priced(self) -> bool:
        return bool(self.tiers) and not self.assumed

    def cost(self, tokens: Tokens) -> int:
        rates = next((r for r in reversed(self.tiers) if tokens.input > r.above), None)
        if not rates:
            return 0
        return math.ceil(
            max(tokens.input - tokens.cache_read - tokens.cache_write, 0) * rates.input
            + tokens.cache_read * rates.cache_read
            + tokens.cache_write * rates.cache_write
            + tokens.output * rates.output
        )

    def most(self, sent: int, received: int) -> int:
        """The most that a call can cost with at most these tokens."""
        costs = (
            sent * max(rates.input, rates.cache_write) + received * rates.output
            for rates in self.tiers
            if sent > rates.above
        )
        return math.ceil(max(costs, default=0))


def facts(endpoint: Endpoint) -> Facts:
    """What the user configured, and for the rest what is published."""
    own = endpoint.settings
    tiers = configured_price(endpoint)
    if endpoint.self_hosted:
        known = Facts(tiers=(Rates(0, 0, 0, 0),))
    elif endpoint.wire in ("agent", "ollama") or (tiers and own.window):
        known = Facts()
    else:
        known = _remembered(endpoint)
    window, tiers = own.window or known.window, tiers or known.tiers
    if not tiers and endpoint.metered:
        return Facts(window, (ASSUMED,), assumed=True)
    return Facts(window, tiers)


def configured_price(endpoint: Endpoint) -> tuple[Rates, ...]:
    sent, received = endpoint.settings.input_price, endpoint.settings.output_price
    if sent is None and received is None:
        return ()
    if sent is None or received is None or not math.isfinite(sent + received):
        raise UsageError(
            f"The price of {endpoint.name} is incomplete.",
            "Set both `input_price` and `output_price`, in dollars for a million tokens.",
        )
    surcharge = 1.25 if endpoint.wire == "anthropic" else 1
    return (Rates(sent, received, sent, sent * surcharge),)


def _remembered(endpoint: Endpoint) -> Facts:
    """The price list takes longer to load than a cached review, so what it says is kept."""
    spec = find_spec("genai_prices")
    assert spec and spec.origin
    installed = Path(spec.origin).stat().st_mtime_ns
    now = datetime.now(UTC)
    url = "" if endpoint.on_this_machine else endpoint.url
    key = ("price", installed, endpoint.name, url)
    cache = Cache(None, Settings())
    known = cache.get(key, Facts)
    if not known or known.day not in ("", str(now.date())):
        known = _published(endpoint, now)
        cache.put(key, known)
        cache.trim()
    return known


def _published(endpoint: Endpoint, now: datetime) -> Facts:
    from genai_prices.data_snapshot import get_snapshot  # The bundled list: no download.

    # A gateway that is not on the list is taken to charge what the model's maker does.
    places: list[tuple[str | None, str | None]] = [(None, endpoint.url), (endpoint.provider, None)]
    if endpoint.provider in ("openai", "azure"):
        places += [("litellm", None), (None, None)]
    for provider, url in places:
        try:
            _, model = get_snapshot().find_provider_model(endpoint.model, None, provider, url)
        except LookupError:
            continue
        # Some prices change with the hour; the day's highest keeps the cap safe.
        day = [_tiers(model.get_prices(now.replace(hour=hour))) for hour in range(24)]
        tiers = max(day, key=lambda tiers: [rates.output for rates in tiers])
        dated = str(now.date()) if isinstance(model.prices, list) else ""
        return Facts(model.context_window or DEFAULT_WINDOW, tiers, day=dated)
    return Facts()


def _tiers(price: Any) -> tuple[Rates, ...]:
    sent, received, read, written = (getattr(price, name) for name in RATE_NAMES)
    if sent is None or received is None:
        return ()
    read, written = read or sent, written or sent
    columns = (sent, received, read, written)
    starts = {tier.start for column in columns for tier in getattr(column, "tiers", ())}

    def rate(column: Any, above: int) -> float:
        reached = [tier.price for tier in getattr(column, "tiers", ()) if tier.start <= above]
        return float(reached[-1] if reached else getattr(column, "base", column))

    return tuple(
        Rates(rate(sent, at), rate(received, at), rate(read, at), rate(written, at), at)
        for at in sorted({-1, *starts})
    )
