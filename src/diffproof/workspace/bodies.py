"""The bodies of a Python file's functions, found without parsing it.

Most of a file is bodies that a change leaves alone. With those hollowed out it defines the same
names on the same lines, and is several times quicker to parse and to type-check.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct

# A string or a comment. One that is never closed still matches, so nothing is read twice.
TEXT = (
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{0,3}'
    r"|'''(?:[^'\\]++|\\.|'(?!''))*+'{0,3}"
    r"""|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|#[^\n]*+"""
)
BLANK_LINES = r"(?:\n[ \t\f]*+(?:#[^\n]*+)?(?=\n))*+"
LINE = rf"""(?:[^\n"'#]++|{TEXT})*+"""
FUNCTION = re.compile(
    r"\n(?P<indent>[ \t]*+)"
    rf"(?:@(?:{LINE}(?:\n(?=(?P=indent)[ \t)\]#]|\n))?)++\n(?P=indent)){{0,30}}+"
    r"(?:async )?def (?P<name>\w++)\((?=\s*+(?P<first>\w*))"
    r"(?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)(?P<result>[^:#]{0,500}+):[ \t]*+(?:#[^\n]*+)?"
    rf"(?P<body>(?:{BLANK_LINES}\n(?P=indent)[ \t]{LINE})++){BLANK_LINES}"
    rf"|{TEXT}",
    re.DOTALL,
)
# An attribute may be assigned: alone, among others on its line, or in brackets over several lines.
ASSIGNED = re.compile(
    r"self\.\w++(?:\s*+(?:=(?!=)|: *+\S)| *+[,)\]](?:\\\n|[^\n=]){0,200}+=(?!=)"
    r"|[^=(]{0,400}+(?:(?<=[)\]])|(?<=[)\]] ))=(?!=))"
)
# One for each word, since an expression that starts with a literal is found far sooner.
BOUND = [
    re.compile(rf"{word}\b(?<!\w{word})(?:[\s(\[*]*+[\w.]++[)\]]*+,){{0,20}}?[\s(\[*]*+self\.")
    for word in ("for", "as")
]
# An attribute that a statement plainly assigns. The comma shows that it is one of several.
FIELD = re.compile(r"self\.(\w+)(?=\s*(?::[^=\n]+)?=(?!=)|(,)[\w., ]*=(?!=))")
NEXT_DEFINITIONS = ("def ", "async def ", "class ", "@")
UNKNOWN_RESULT = 'return eval("")'


class Body(Struct, frozen=True):
    name: str  # Of its function.
    lines: range  # From its decorators to the line that follows it and its blank lines.
    before: int  # Where the line above those ends.
    after_name: int
    start: int
    text: str
    indent: str  # Of `def`.
    annotated: bool  # The function declares its result.
    defines: bool  # It may assign an attribute or a global.

    def holds(self, lines: Sequence[int]) -> bool:
        """Whether any of some sorted lines is here."""
        return bisect_left(lines, self.lines.start) < bisect_left(lines, self.lines.stop)


Cut = tuple[int, str, Body]  # From where the text is replaced, with what, and to the end of what.


def reached_by(edits: Iterable[range]) -> list[int]:
    """The lines of one side of some hunks, and the line after each, which both sides have.

    So base and head spare the same functions, even where a hunk only takes off a decorator.
    """
    return sorted(line for edit in edits for line in (*edit, edit.stop))


def bodies_in(text: str) -> Iterator[Body]:
    """Those of the outermost functions. In doubt, none."""
    if "\r" in text:
        return
    line, position = 1, 0
    for found in FUNCTION.finditer(text):
        if not found.lastindex:
            continue
        name, indent, first, result, body = found.group("name", "indent", "first", "result", "body")
        start, end = found.span()
        if _is_whole(body, text[end : end + 40]):
            line += text.count("\n", position, start)
            position = start
            lines = range(line + 1, line + text.count("\n", start, end) + 2)
            places = start, found.end("name"), found.start("body")
            defines = _defines(body, indent and first)
            yield Body(name, lines, *places, body, indent, "->" in result, defines)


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
    return "self." in body and any(each.search(body) for each in (ASSIGNED, *BOUND))


def hollowed(text: str, bodies: Iterable[Body], keep: Callable[[Body], bool] = bool) -> str:
    """Each of these bodies gives way to one statement, which stands on its last line.

    A function that is not worth keeping gives way to `pass`, with its heading.
    """
    return _cut(text, ((_shell if keep(body) else _gap)(text, body) for body in bodies))


def stripped(text: str, bodies: Iterable[Body], keep: Callable[[Body], bool] = bool) -> str:
    """The same, but of a function only the name is left, and the attributes that it assigns."""
    return _cut(text, ((_stub if keep(body) else _gap)(text, body) for body in bodies))


def _shell(text: str, body: Body) -> Cut:
    return body.start, _only(UNKNOWN_RESULT, body), body


def _gap(text: str, body: Body) -> Cut:
    blank = "\n" * text.count("\n", body.before, body.start + len(body.text))
    return body.before, f"{blank}{body.indent}pass", body


def _only(statement: str, body: Body) -> str:
    return "\n" * body.text.count("\n") + f"{body.indent} {statement}"


def _stub(text: str, body: Body) -> Cut:
    heading = "():" + "\n" * text.count("\n", body.after_name, body.start)
    if not body.defines:
        return body.after_name, heading + _only("0", body), body
    *lines, last = (_fields(line, body.indent) for line in body.text.split("\n"))
    return body.after_name, heading + "\n".join([*lines, last or f"{body.indent} 0"]), body


def _fields(line: str, indent: str) -> str:
    found = FIELD.findall(line) if "self." in line else ()
    return f"{indent} " + ";".join(f"self.{n}{comma}=0" for n, comma in found) if found else ""


def _cut(text: str, cuts: Iterable[Cut]) -> str:
    pieces, position = [], 0
    for start, remains, body in cuts:
        pieces += [text[position:start], remains]
        position = body.start + len(body.text)
    return "".join([*pieces, text[position:]])
