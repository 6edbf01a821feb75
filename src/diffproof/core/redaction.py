"""The one function that guards every exit."""

import re
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

T = TypeVar("T")

PLACEHOLDER = "[REDACTED]"
SECRET = re.compile(r"\bAKIA[0-9A-Z]{16}\b|\bgh[pousr]_[\w.-]{30,}")


def redact(text: str, path: str = "") -> str:
    """Text without its secrets, line for line. `path` is the file that it came from, if any."""
    return SECRET.sub(PLACEHOLDER, text)


def redact_all(value: T) -> T:
    """A copy of records, lists and dictionaries with every string redacted."""
    return cast(T, _walk(value))


def _walk(value: Any) -> Any:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, Struct):
        return replace(value, **{f: _walk(getattr(value, f)) for f in value.__struct_fields__})
    if isinstance(value, dict):
        return {_walk(key): _walk(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_walk, value))
    return value
