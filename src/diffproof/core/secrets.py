"""The search that drives both the detection of secrets and their redaction.

An expression is compiled and tried only where one of its literal starts stands in the text. Each
either fails within a bounded distance or consumes what it read, so the time is linear.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from ahocorasick_rs import BytesAhoCorasick, Implementation
from msgspec import Struct

from diffproof.core import credentials, secret_formats, secret_names, secret_places
from diffproof.core.credentials import NAME_LENGTH, Certainty, Pattern
from diffproof.core.finding import Severity
from diffproof.core.path_kinds import is_example, is_test
from diffproof.core.private_keys import Span, private_keys


class Candidate(Struct, frozen=True):
    name: str
    what: str
    spans: list[Span]
    certainty: Certainty


class Secret(Struct, frozen=True):
    """Where a secret is, and never what it is."""

    name: str  # "aws-access-key"
    what: str  # "AWS access key"
    severity: Severity
    line: int
    end_line: int
    digest: int  # Equal for equal secrets, within one process.


SEVERITY: dict[Certainty, Severity] = {
    Certainty.POSSIBLE: "medium",
    Certainty.LIKELY: "high",
    Certainty.CERTAIN: "critical",
}
SHORTEST = 7  # Of a text that can hold a secret.
# The end of an escape or of a terminal colour, after which a token may start.
ESCAPE = r"(\\[nrt]|%[\dA-F]{2}|[\[;]\d{1,3}m)$"
THROWAWAY_KEY = r"(?i)(localhost|snakeoil|dummy|(?<![a-z])test)[^/]*$"
PATTERNS = (*secret_formats.PATTERNS, *secret_names.PATTERNS, *secret_places.PATTERNS)
STARTS = [(s.lower().encode(), s, pattern) for pattern in PATTERNS for s in pattern.starts]
LITERALS = list(dict.fromkeys(literal for literal, _, _ in STARTS))
FINDER = BytesAhoCorasick(LITERALS, implementation=Implementation.DFA)
WINDOW = 1_000_000  # Characters searched at once, which bounds the memory for what is found.


def find_secrets(text: str, path: str = "") -> list[Secret]:
    """The secrets worth reporting in any text, in order. `path` is its file, if it has one."""
    found = [c for c in candidates(text, path) if c.certainty >= Certainty.POSSIBLE]
    secrets = []
    line, position = 1, 0
    # Of two that overlap, the one that is listed first among the patterns says more.
    taken: dict[int, Candidate] = {}
    for candidate in found:
        taken.setdefault(candidate.spans[0][0], candidate)
    covered = 0
    for start, candidate in sorted(taken.items()):
        value = "".join(text[a:b] for a, b in candidate.spans)
        severity = _severity(candidate, value, path)
        if severity and start >= covered:
            covered = candidate.spans[-1][1]
            line += text.count("\n", position, start)
            position = start
            last = line + text.count("\n", start, covered)
            name, what = candidate.name, candidate.what
            secrets.append(Secret(name, what, severity, line, last, hash(value)))
    return secrets


def _severity(candidate: Candidate, value: str, path: str) -> Severity | None:
    """Tests and examples are full of made-up credentials, but a provider's key is real anywhere."""
    if candidate.name == "private-key" and re.search(THROWAWAY_KEY, path):
        return "low"
    if not (is_test(path) or is_example(path)):
        return SEVERITY[candidate.certainty]
    if candidate.name == "private-key":
        return "low"
    if candidate.certainty == Certainty.CERTAIN:
        return None if credentials.is_typed_by_hand(value) else "critical"
    return "low" if credentials.is_random(value) and not is_test(path) else None


def candidates(text: str, path: str = "") -> Iterator[Candidate]:
    """All that may be secret. They can overlap, but no span holds a line break."""
    if len(text) < SHORTEST and not path:
        return
    for spans in private_keys(text):
        whole = sum(end - start for start, end in spans) >= 60
        certainty = Certainty.CERTAIN if whole else Certainty.UNLIKELY
        yield Candidate("private-key", "Private key", spans, certainty)
    places = _places(text)
    for literal, start, pattern in STARTS if places else ():
        if literal in places:
            yield from _matches(start, pattern, text, places[literal], path)
    for span, certainty in secret_places.in_file_of_secrets(text, path):
        yield Candidate(*secret_names.RULE, [span], certainty)


def _places(text: str) -> dict[bytes, Sequence[int]]:
    """Where each literal stands, in any case."""
    lowered = text.encode("ascii", "replace").lower()  # One byte for each character.
    places = defaultdict[bytes, "array[int]"](partial(array, "l"))
    for offset in range(0, len(lowered), WINDOW):
        window = lowered[offset : offset + WINDOW + NAME_LENGTH]
        for index, at, _ in FINDER.find_matches_as_indexes(window, overlapping=True):
            if at < WINDOW:
                places[LITERALS[index]].append(offset + at)
    return dict(places)


def _matches(
    start: str, pattern: Pattern, text: str, places: Sequence[int], path: str
) -> Iterator[Candidate]:
    position, expression = 0, None
    for at in places:
        if at < position or not (pattern.any_case or _starts_token(start, text, at)):
            continue
        expression = expression or re.compile(pattern.expression, re.ASCII)
        if match := expression.match(text, at):
            # A value that was no secret may end in the name of one.
            position = match.end() - NAME_LENGTH
            if certainty := pattern.judge(match, path):
                position, span = match.end(), match.span(match.lastindex or 0)
                yield Candidate(pattern.name, pattern.what, [span], certainty)


def _starts_token(start: str, text: str, at: int) -> bool:
    inside_word = start[0].isalpha() and text[at - 1 : at].isalnum()
    return text.startswith(start, at) and (
        not inside_word or bool(re.search(ESCAPE, text[max(0, at - 5) : at]))
    )
