"""Anyone can open a pull request from a fork, so what those may spend unasked has a limit."""

import time

from diffproof.llm.prices import MICROS
from diffproof.server import tenancy
from diffproof.server.service import Service
from diffproof.store import spending
from diffproof.store.records import day_of
from diffproof.store.tenants import Place

DAILY_USD = 10  # For each repository, unless the server's settings have a daily cap.
USED_UP = (
    f"pull requests from outside have cost ${DAILY_USD} today, so only the built-in checks ran"
)


def account(place: Place) -> str:
    return f"outsiders of {place.repository}"


def must_wait(service: Service, place: Place) -> bool:
    """Whether the model's review of one more has to be asked for by a maintainer."""
    with service.store.reading() as db:
        capped = tenancy.tenancy_of(service, db, place).values[tenancy.DAILY] is not None
        spent = spending.spent(db, account(place), day_of(time.time()))
    return not capped and spent >= DAILY_USD * MICROS
