"""Whether a value that stands where a credential would is one.

Expressions are kept as text, and `re` compiles each when it is first needed.
"""

import binascii
import re
from collections.abc import Callable
from enum import IntEnum

from msgspec import Struct


class Certainty(IntEnum):
    NONE = 0
    UNLIKELY = 1  # Redacted to be safe, and not reported.
    POSSIBLE = 2
    LIKELY = 3
    CERTAIN = 4


class Pattern(Struct, frozen=True):
    name: str
    what: str
    starts: tuple[str, ...]  # Literals that a match begins with; in small letters if `any_case`.
    expression: str  # The secret is the last group that matched, or else the whole match.
    judge: Callable[[re.Match[str], str], Certainty]  # Given the match and the path.
    any_case: bool = False


REFERENCE = (
    r"^(\$[A-Za-z_]+\d?$|\$[A-Z_][A-Z\d_]*$|[<{\[(]|~?\.{0,2}/[a-z.]+/|\w+://|@\w+[/@]|![A-Za-z]+$)"
    r"|[$#]\{|\$\(|\{\{|\{[\w.]*\}|%\(|%[sv]\b|^%\w+%$|\*\*\*|^\*+$|\.\.\.|…|\[REDACTED\]"
)
HASH = r"(?i)\$\w{1,12}\$|(pbkdf2|scrypt|argon2|bcrypt|sha\d+|md5)\w*[$:-]|0x[\da-f]{40}$|ENC[(\[]"
VERSION = r"[\^~>=v]*\d+\.\d+"
MADE_UP = (
    *("example", "placeholder", "your", "dummy", "fake", "sample", "changeme", "change_me"),
    *("change-me", "replace", "insecure", "redacted", "notreal", "xxxxx", "00000000"),
)
COUNTING = ("123456", "abcdef", "deadbeef", "foobar", "test", "mock")
# The payload of the token on jwt.io, and the logins of RFC 7617 and of most manuals.
DOCUMENTED: tuple[str, ...] = (
    "eyJzdWIiOiIxMjM0NTY3ODkw",
    "QWxhZGRpbjpvcGVuIHNlc2FtZQ",
    "YWxhZGRpbjpvcGVuc2VzYW1l",
)
DOCUMENTED += ("Eby8vdM02xNOcqFl", "C2y6yDjf5/R+ob0N")  # The fixed keys of Azure's emulators.
SAMPLE_LENGTH = 400  # Enough of a value to judge it by.
NAME_LENGTH = 40


def secret_of(match: re.Match[str]) -> str:
    return match[match.lastindex or 0]


def text_before(match: re.Match[str], length: int) -> str:
    return match.string[max(0, match.start() - length) : match.start()]


def is_made_up(value: str) -> bool:
    lowered = value.lower()
    filler = len(set(value[-12:])) <= 2
    return filler or any(w in lowered for w in MADE_UP) or any(d in value for d in DOCUMENTED)


def is_typed_by_hand(value: str) -> bool:
    return any(word in value.lower() for word in COUNTING)


def is_random(value: str) -> bool:
    """Generated values switch between digits, capitals and small letters far more than names do."""
    value = value[:SAMPLE_LENGTH]
    if len(value) < 16 or not value.isascii():
        return False
    switches = len(re.findall(r"[a-z](?=[A-Z\d])|\d(?=[A-Za-z])|[A-Z](?=\d|[A-Z][a-z])", value))
    in_words = sum(map(len, re.findall(r"[A-Z][a-z]{3,}", value)))
    needed = 0.2 if re.search(r"\d[A-Za-z].*\d", value) else 0.3
    return switches >= needed * len(value) and in_words < 0.6 * len(value)


def is_literal(value: str) -> bool:
    """Not a variable, a template, a path, a hash or a version."""
    value = value[:SAMPLE_LENGTH]
    return not (re.search(REFERENCE, value) or re.match(HASH, value) or re.match(VERSION, value))


def judge_token(value: str) -> Certainty:
    """Something that a machine would have generated."""
    if not is_literal(value):
        return Certainty.NONE
    if is_random(value):
        doubtful = is_made_up(value) or is_typed_by_hand(value)
        return Certainty.UNLIKELY if doubtful else Certainty.LIKELY
    mixed = len(value) >= 16 and re.search(r"\d\d\d", value) and not value.isdigit()
    return Certainty.UNLIKELY if mixed else Certainty.NONE


def judge_password(value: str) -> Certainty:
    """Something that a person may have chosen."""
    if len(value) < 6 or not is_literal(value):
        return Certainty.NONE
    if is_random(value):
        return judge_token(value)
    value = value[:SAMPLE_LENGTH]
    names_itself = re.search(r"(?i)pass|pwd|secret", value)
    if re.fullmatch(r"[^\W\d]+([-.:/][^\W\d]+)*[:?.]?", value):  # Words: a label or a name.
        return Certainty.UNLIKELY if len(value) >= 12 and not names_itself else Certainty.NONE
    if len(value) < 8 or is_made_up(value) or is_typed_by_hand(value) or not value.isascii():
        return Certainty.UNLIKELY
    kinds = sum(bool(re.search(kind, value)) for kind in ("[a-z]", "[A-Z]", r"\d", r"[^\w.-]"))
    if kinds < 2 or re.fullmatch(r"(?i)(my)?[_-]?(pass(word)?|secret)[_-]?\d*", value):
        return Certainty.UNLIKELY
    strong = kinds >= 3 and len(value) >= 10 and re.search(r"\d", value)
    return Certainty.LIKELY if strong else Certainty.POSSIBLE


def judge_login(encoded: str) -> Certainty:
    """Base64 of `user:password`."""
    try:
        login = binascii.a2b_base64(f"{encoded}==").decode()
    except ValueError:
        return Certainty.NONE
    _, colon, password = login.partition(":")
    if not colon or not login.isprintable():
        return Certainty.NONE
    if is_made_up(encoded):
        return Certainty.UNLIKELY
    return max(judge_password(password), Certainty.UNLIKELY)
