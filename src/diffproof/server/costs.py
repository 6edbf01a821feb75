"""What reviews have cost, beside the caps."""

import time

from msgspec import Struct

from diffproof.llm.prices import MICROS
from diffproof.server import tenancy
from diffproof.server.service import Service
from diffproof.server.viewer import Viewer
from diffproof.store import figures, spending, tenants
from diffproof.store.figures import By, Cost
from diffproof.store.records import DAY, day_of
from diffproof.store.tenants import Place


class Cap(Struct, frozen=True):
    account: str
    spent_today_usd: float
    daily_budget_usd: float | None


class Costs(Struct, frozen=True, kw_only=True):
    since: str
    total_usd: float
    rows: list[Cost]
    caps: list[Cap]


def costs(
    service: Service, viewer: Viewer, days: int = 30, by: By = "day", repository: str | None = None
) -> Costs:
    service.catch_up()
    today, since = day_of(time.time()), day_of(time.time() - (days - 1) * DAY)
    with service.store.reading() as db:
        rows = figures.costs(db, viewer.narrowed(repository), since, by)
        daily = tenancy.operator_caps(service)[tenancy.DAILY]
        accounts = [("this server", tenancy.SERVER, daily)] if viewer.admin else []
        for one in tenants.listed(db):
            if viewer.sees_installation(one.id):
                account = tenancy.installation_account(one.id)
                cap = tenancy.tenancy_of(service, db, Place(one.id)).caps[account]
                accounts.append((one.account, account, cap))
        caps = [Cap(name, spending.spent(db, a, today) / MICROS, cap) for name, a, cap in accounts]
    return Costs(since=since, total_usd=sum(row.cost_usd for row in rows), rows=rows, caps=caps)
