"""Group neighbours up to a size, with boundaries that stay put when one of them changes."""

import zlib
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def pack(
    items: Sequence[T],
    size: Callable[[T], int],
    distance: Callable[[T, T], tuple[int, ...]],
    limit: int,
) -> list[list[T]]:
    """Runs of items. The closest neighbours are joined first, for as long as a run fits.

    Filling each run in turn would let one added line move every later boundary.
    """
    sizes = [size(item) for item in items]  # Of a run, at its first item.
    other_end = list(range(len(items)))  # Of a run, at its first and last items.
    starts = set(range(len(items)))
    for right in sorted(range(1, len(items)), key=lambda i: distance(items[i - 1], items[i])):
        first, last = other_end[right - 1], other_end[right]
        if sizes[first] + sizes[right] <= limit:
            sizes[first] += sizes[right]
            other_end[first], other_end[last] = last, first
            starts.remove(right)
    return [list(items[first : other_end[first] + 1]) for first in sorted(starts)]


def lot(text: str) -> int:
    """Breaks a tie by content, the same in every run."""
    return zlib.crc32(text.encode())
