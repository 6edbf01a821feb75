"""JSON from a model or its server, which can be anything."""

from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

MAX_DEPTH = 50  # Far above any answer, and low enough for code that walks one to recurse.
TOO_DEEP = f"It is nested more than {MAX_DEPTH} levels deep."


def decode(data: str | bytes, shape: type[T]) -> T:
    """A value of that shape, where "7" will do for 7. Anything else is a ValueError."""
    try:
        value = msgspec.json.decode(data)
        _check_depth(value)
        return msgspec.convert(value, shape, strict=False)
    except msgspec.DecodeError as error:
        raise ValueError(str(error)) from error
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def _check_depth(value: Any) -> None:
    level: list[Any] = [[value]]
    for _ in range(MAX_DEPTH + 1):
        inside = (held.values() if isinstance(held, dict) else held for held in level)
        level = [item for items in inside for item in items if isinstance(item, (dict, list))]
        if not level:
            return
    raise ValueError(TOO_DEEP)
