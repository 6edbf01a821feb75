"""What an entry of rules.toml may say. Expressions are Python's, except inside `node`."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec
import rtoml
from msgspec import Struct

from diffproof.core.finding import Category, Severity

Language = Literal["python", "javascript", "go", "rust", "java"]  # TypeScript is "javascript".


class Matcher(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One way to write the mistake: a `call` or a `node`, and conditions on it."""

    languages: tuple[Language, ...]
    words: tuple[str, ...]  # A file with none of these is not searched.
    call: str = ""  # Searched for in what stands before a call's arguments, without its spaces.
    node: dict[str, Any] = {}  # An ast-grep rule, in which $INPUT is the input.
    having: str = ""  # The matched code must hold this,
    unless: str = ""  # and not this,
    unless_file: str = ""  # nor its file this.
    unless_commented: bool = False  # A comment beside the code says that it is meant.
    # Match only if the input is not constant; for "built", only if it is also part of a string.
    input: Literal["any", "built"] | None = None
    argument: int = 0  # Which argument of a call is the input, not counting a context,
    after: str = ""  # or the string that it follows.


class ByOrigin(Struct, frozen=True, forbid_unknown_fields=True):
    """The nearer the input is to a stranger, the surer the hole."""

    unknown: Severity
    parameter: Severity
    request: Severity


class Rule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    title: str
    why: str
    fix: str
    example: str
    category: Category
    severity: Severity | ByOrigin
    match: tuple[Matcher, ...]
    in_tests: bool = False
    unless_within: str = ""  # A function's name or an `if` condition that shows it to be meant.
    shape: str = ""  # The input, with \x00 for each variable, must hold this.
    slot: str = ""  # A variable elsewhere than this in the input counts only if from a request.


@cache
def load_rules() -> dict[str, Rule]:
    return msgspec.convert(rtoml.load(Path(__file__).with_name("rules.toml")), dict[str, Rule])
