"""A review's events as steps on a time line."""

from collections.abc import Sequence

from msgspec import Struct

from diffproof.store.records import Happened

MICROSECONDS = 1e6


class Step(Struct):
    name: str
    start: float  # Seconds since the first event.
    end: float | None = None
    outcome: str = ""  # What went wrong, or what came of it.
    notes: list[str] = []


def steps(events: Sequence[Happened]) -> list[Step]:
    found: list[Step] = []
    latest: dict[str, Step] = {}
    for happened in events:
        event, at = happened.event, (happened.at - events[0].at) / MICROSECONDS
        if event.kind == "started" or event.step not in latest:
            latest[event.step] = Step(event.step, at, None if event.kind == "started" else at)
            found.append(latest[event.step])
        step = latest[event.step]
        if event.kind == "finished":
            step.end, step.outcome = at, event.detail
        elif event.detail:
            step.notes.append(event.detail)
    return found
