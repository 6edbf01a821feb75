"""How long a server asks us to wait."""

import math
import time
from collections.abc import Mapping


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a `retry-after` header asks for, as a number or a date; None if neither."""
    from email.utils import mktime_tz, parsedate_tz

    given = headers.get("retry-after", "")
    try:
        seconds = float(given)
    except ValueError:
        try:
            date = parsedate_tz(given)  # One without a zone counts as UTC, as HTTP has it.
            seconds = mktime_tz(date) - time.time() if date else math.nan
        except (ValueError, OverflowError):
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
