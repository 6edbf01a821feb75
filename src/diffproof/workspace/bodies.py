"""The bodies of a Python file's functions, found without parsing it.

Most of a file is bodies that a change leaves alone. With those hollowed out it defines the same
names on the same lines, and is several times quicker to parse and to type-check.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

# A string or a comment. One that is never closed still matches, so nothing is read twice.
TEXT = (
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{0,3}'
    r"|'''(?:[^'\\]++|\\.|'(?!''))*+'{0,3}"
    r"""|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|#[^\n]*+"""
)
BLANK_LINES = r"(?:\n[ \t\f]*+(?:#[^\n]*+)?(?=\n))*+"
FUNCTION = re.compile(
    r"\n(?P<indent>[ \t]*+)(?:async )?def (?P<name>\w++)\((?=\s*+(?P<first>\w*))"
    r"(?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)(?P<result>[^:#]{0,500}+):[ \t]*+(?:#[^\n]*+)?"
    rf"""(?P<body>(?:{BLANK_LINES}\n(?P=indent)[ \t](?:[^\n"'#]++|{TEXT})*+)++){BLANK_LINES}"""
    rf"|{TEXT}",
    re.DOTALL,
)
# An attribute may be assigned: alone, among others on its line, or in brackets over several lines.
ASSIGNED = re.compile(
    r"self\.\w++(?:\s*+(?:=(?!=)|: *+\S)| *+[,)\]](?:\\\n|[^\n=]){0,200}+=(?!=)"
    r"|[^=(]{0,400}+(?:(?<=[)\]])|(?<=[)\]] ))=(?!=))"
)
BOUND = re.compile(r"\b(?:for|as)\b(?:[\s(\[*]*+[\w.]++[)\]]*+,){0,20}?[\s(\[*]*+self\.")
TEST_MODULE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
TEST_CASE = re.compile(r"test(?![a-z])")
NEXT_DEFINITIONS = ("def ", "async def ", "class ", "@")
UNKNOWN_RESULT = 'return eval("")'


class Body(NamedTuple):
    name: str  # Of its function.
    lines: range  # From `def` to the line that follows it and its blank lines.
    after_name: int
    start: int
    text: str
    indent: str  # Of `def`.
    annotated: bool  # The function declares its result.

    def holds(self, lines: Sequence[int]) -> bool:
        """Whether any of some sorted lines is here."""
        return bisect_left(lines, self.lines.start) < bisect_left(lines, self.lines.stop)


def reached_by(edits: Iterable[range]) -> list[int]:
    """The lines of one side of some hunks, and the line after each, which both sides have.

    So base and head spare the same functions, even where a hunk only takes off a decorator.
    """
    return sorted(line for edit in edits for line in (*edit, edit.stop))


def is_test_case(path: str, name: str) -> bool:
    """Only the test runner calls one."""
    return bool(TEST_CASE.match(name) and TEST_MODULE.search(path))


def bodies_in(text: str) -> Iterator[Body]:
    """Those of the outermost functions that define nothing outside themselves. In doubt, none."""
    if "\r" in text:
        return
    line, position = 1, 0
    for found in FUNCTION.finditer(text):
        body = found["body"]
        if (
            body
            and _is_whole(body, text[found.end() : found.end() + 40])
            and not _defines(body, found["indent"] and found["first"])
        ):
            line += text.count("\n", position, found.start())
            position = found.start()
            lines = range(line + 1, line + found[0].count("\n") + 2)
            name, indent, result = found.group("name", "indent", "result")
            places = found.end("name"), found.start("body")
            yield Body(name, lines, *places, body, indent, "->" in result)


def _is_whole(body: str, following: str) -> bool:
    """Inside brackets, a line can be indented less and still belong to the body."""
    if following.lstrip().startswith(NEXT_DEFINITIONS):
        return True
    return sum(map(body.count, "([{")) == sum(map(body.count, ")]}")) and body[-1] != "\\"


def _defines(body: str, receiver: str) -> bool:
    if receiver and receiver != "self":
        body = body.replace(f"{receiver}.", "self.")
    if "global " in body or "nonlocal " in body:
        return True
    binds = "self." in body and ("for" in body or " as" in body)
    return bool(ASSIGNED.search(body) or (binds and BOUND.search(body)))


def hollowed(text: str, bodies: Iterable[Body]) -> str:
    """Each of these bodies gives way to one statement, which stands on its last line."""
    return _cut(text, ((body.start, "", body, UNKNOWN_RESULT) for body in bodies))


def stripped(text: str, bodies: Iterable[Body]) -> str:
    """The same, but of each function only the name is left."""
    return _cut(text, ((body.after_name, "():", body, "0") for body in bodies))


def _cut(text: str, cuts: Iterable[tuple[int, str, Body, str]]) -> str:
    pieces, position = [], 0
    for start, opening, body, statement in cuts:
        end = body.start + len(body.text)
        blank = "\n" * text.count("\n", start, end)
        pieces += [text[position:start], opening, blank, body.indent, " ", statement]
        position = end
    return "".join([*pieces, text[position:]])
