"""A step's `if`: tests joined by `and` and `or`, each with an optional `not`. It is never run."""

import os
import shlex
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

from diffproof.workspace import globs

MAX_LENGTH = 1000
OUTCOMES = ("passed", "failed", "skipped")
STANDING = ("success", "failure", "always")
WITH_VALUE = ("branch", "changed", "env")
FORMS = (
    "Join these with `and`, `or` and `not`: success, failure, always, branch GLOB, changed GLOB, "
    "env NAME, and STEP passed, failed or skipped."
)


class Test(Struct, frozen=True):
    kind: str
    value: str
    negated: bool


class Facts(Struct, frozen=True):
    branch: str
    changed: Sequence[str]
    outcomes: Mapping[str, str]
    failing: bool


Condition = list[list[Test]]  # It holds if all the tests of any one list do.


def parse(text: str, earlier: Collection[str]) -> Condition:
    """`earlier` are the names of the steps above. Raises ValueError."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it is over {MAX_LENGTH:,} characters")
    groups: list[list[list[str]]] = [[[]]]
    for word in shlex.split(text):
        if word.lower() == "or":
            groups.append([[]])
        elif word.lower() == "and":
            groups[-1].append([])
        else:
            groups[-1][-1].append(word)
    return [[_test(words, earlier) for words in group] for group in groups]


def holds(condition: Condition, facts: Facts) -> bool:
    """After a failure, only a step that asks about failure can run."""

    def aware(group: list[Test]) -> bool:
        return any(test.kind in ("success", "failure", "always", "failed") for test in group)

    return any(
        (aware(group) or not facts.failing) and all(_is(t, facts) != t.negated for t in group)
        for group in condition or [[]]
    )


def _test(words: list[str], earlier: Collection[str]) -> Test:
    negated = bool(words) and words[0].lower() == "not"
    rest = words[negated:]
    first, last = (rest[0].lower(), rest[-1].lower()) if rest else ("", "")
    if len(rest) == 1 and (kind := first.removesuffix("()")) in STANDING:  # As Actions writes it.
        return Test(kind, "", negated)
    if len(rest) > 1 and last in OUTCOMES and (name := " ".join(rest[:-1])) in earlier:
        return Test(last, name, negated)
    if len(rest) == 2 and first in WITH_VALUE and not set(rest[1]) & set("()=$"):
        if first == "changed":
            globs.bounded(rest[1])
        return Test(first, rest[1], negated)
    if len(rest) > 1 and last in OUTCOMES:
        raise ValueError(f"no step above is named '{' '.join(rest[:-1])}'")
    raise ValueError(f"'{' '.join(words)}' is not a test")


def _is(test: Test, facts: Facts) -> bool:
    if test.kind in STANDING:
        return test.kind == "always" or facts.failing == (test.kind == "failure")
    if test.kind in OUTCOMES:
        return facts.outcomes.get(test.value) == test.kind
    if test.kind == "env":
        return bool(os.environ.get(test.value))
    if test.kind == "branch":
        return fnmatchcase(facts.branch, test.value)
    return any(map(globs.bounded(test.value), facts.changed))
