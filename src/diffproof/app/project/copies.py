"""Blocks of code that stand twice, whatever their indentation and comments."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from diffproof.core.finding import Location

SHORTEST = 15  # Lines that say something.
# Brackets, comments, imports, and the items of a list, a record or a signature.
SILENT = r"\w+\??: .*,$|\W*$|#|//|/?\*|(import|from|use|package) |[\w\"./-]+,?$"


class Copy(NamedTuple):
    path: str
    lines: range
    original: Location


def copies(files: Mapping[str, list[str]]) -> Iterator[Copy]:
    first: dict[int, tuple[str, int]] = {}
    silent = re.compile(SILENT).match
    for path, lines in files.items():
        numbers = [n for n, line in enumerate(lines, 1) if not silent(line.strip())]
        code = [lines[number - 1].strip() for number in numbers]
        block: Copy | None = None
        for at in range(len(code) - SHORTEST + 1):
            window = tuple(code[at : at + SHORTEST])
            start, stop = numbers[at], numbers[at + SHORTEST - 1] + 1
            original = first.setdefault(hash(window), (path, start))
            # A table repeats a few lines over and over, and is no copy.
            if original == (path, start) or len(set(window)) < SHORTEST * 2 / 3:
                continue
            if block and start < block.lines.stop:
                block = block._replace(lines=range(block.lines.start, stop))
                continue
            if block:
                yield block
            block = Copy(path, range(start, stop), Location(*original))
        if block:
            yield block
