"""The geometry of a chart by day. It is in percentages, so the SVG fits any width."""

import math
import time
from collections.abc import Callable, Mapping

from msgspec import Struct

from diffproof.server.pages import formats
from diffproof.store.records import DAY, day_of


class Piece(Struct, frozen=True):
    series: str
    y: float
    height: float


class Column(Struct, frozen=True):
    x: float  # Of its middle.
    label: str
    pieces: list[Piece]


class Chart(Struct, frozen=True, kw_only=True):
    columns: list[Column]
    width: float  # Of a column.
    ticks: list[str]  # From the top.
    days: list[str]  # The first, the middle and the last.
    limit: float | None = None  # The height of a cap, if it is in view.


def last_days(number: int) -> list[str]:
    now = time.time()
    return [day_of(now - back * DAY) for back in reversed(range(number))]


def by_day(
    days: list[str],
    values: Mapping[str, Mapping[str, float]],
    write: Callable[[float], str],
    least: float,
    limit: float | None = None,
) -> Chart:
    """Each day's series, stacked. The axis reaches at least `least`."""
    top = _round_up(max([least, *(sum(day.values()) for day in values.values())]))
    columns = []
    for index, day in enumerate(days):
        pieces, y = [], 100.0
        for series, value in values.get(day, {}).items():
            y -= 100 * value / top
            pieces.append(Piece(series, round(y, 2), round(100 * value / top, 2)))
        if pieces:
            said = ", ".join(f"{write(v)} {s.replace('_', ' ')}" for s, v in values[day].items())
            x = round(100 * (index + 0.5) / len(days), 2)
            columns.append(Column(x, f"{formats.day(day)}: {said}", pieces))
    return Chart(
        columns=columns,
        width=round(70 / len(days), 2),
        ticks=[write(top), write(top / 2), write(0)],
        days=[formats.day(days[index]) for index in (0, len(days) // 2, -1)],
        limit=round(100 - 100 * limit / top, 2) if limit is not None and limit <= top else None,
    )


def _round_up(value: float) -> float:
    """To a round number whose half is one too."""
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 2, 4, 6, 8, 10) if step * unit >= round(value, 9))
