"""Totals for the overview and the cost page. `since` is a UTC day, such as "2027-01-31"."""

from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import Connection, Table, func, select

from diffproof.store.repositories import Scope, within
from diffproof.store.schema import daily_findings, daily_reviews, daily_spend

By = Literal["day", "repository", "model", "stage"]


class Day(Struct, frozen=True):
    day: str
    by_status: dict[str, int]


class Outcomes(Struct, frozen=True):
    """What became of the findings that were first seen in the period."""

    name: str
    open: int
    fixed: int
    dismissed: int

    @property
    def total(self) -> int:
        return self.open + self.fixed + self.dismissed


class Speed(Struct, frozen=True):
    """The reviews that called a model, and their time from start to end."""

    model: str
    reviews: int
    seconds: float
    output_tokens: int


class Cost(Struct, frozen=True):
    name: str
    calls: int
    cache_hits: int
    input_tokens: int
    output_tokens: int
    cost_usd: float


def days(db: Connection, scope: Scope, since: str) -> list[Day]:
    found: dict[str, dict[str, int]] = {}
    for day, status, reviews, *_ in _totals(db, daily_reviews, scope, since, "day", "status"):
        found.setdefault(day, {})[status] = reviews
    return [Day(*pair) for pair in found.items()]


def outcomes(
    db: Connection, scope: Scope, since: str, by: Literal["category", "rule", "day", "repository"]
) -> list[Outcomes]:
    """The most frequent first."""
    found = [Outcomes(*row) for row in _totals(db, daily_findings, scope, since, by)]
    return sorted(found, key=lambda row: -row.total)


def noisiest(db: Connection, scope: Scope, since: str, limit: int = 10) -> list[Outcomes]:
    """The rules whose findings were dismissed most often."""
    rules = [rule for rule in outcomes(db, scope, since, "rule") if rule.dismissed]
    return sorted(rules, key=lambda rule: (-rule.dismissed, rule.total))[:limit]


def speeds(db: Connection, scope: Scope, since: str) -> list[Speed]:
    return [Speed(*row) for row in _totals(db, daily_reviews, scope, since, "model") if row[0]]


def costs(db: Connection, scope: Scope, since: str, by: By) -> list[Cost]:
    return [Cost(*row) for row in _totals(db, daily_spend, scope, since, by)]


def _totals(db: Connection, table: Table, scope: Scope, since: str, *by: str) -> list[list[Any]]:
    """For each group, its names and then the sum of each figure, in the table's order."""
    names = [table.c[name] for name in by]
    # The cast is for PostgreSQL, whose sum of integers is a decimal.
    sums = [func.sum(column).cast(column.type) for column in table.c if not column.primary_key]
    found = select(*names, *sums).where(table.c.day >= since, within(table.c.repository, scope))
    return [list(row) for row in db.execute(found.group_by(*names).order_by(*names))]
