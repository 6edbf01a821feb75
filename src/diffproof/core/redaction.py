"""The one function that guards every exit."""

from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

T = TypeVar("T")

PLACEHOLDER = "[REDACTED]"


def redact(text: str, path: str = "") -> str:
    """Text without its secrets, line for line. `path` is the file that it came from, if any."""
    once = _mask(text, path)
    # A secret glued to another has no clear edge until the other is gone.
    return text if once == text else _mask(once, path)


def _mask(text: str, path: str) -> str:
    from diffproof.core.secrets import candidates  # Not needed until a review's tools run.

    pieces = []
    position = 0
    for start, end in sorted(span for found in candidates(text, path) for span in found.spans):
        if start >= position:
            pieces += [text[position:start], PLACEHOLDER]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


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
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value)(*map(_walk, value))
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(map(_walk, value))
    return value
