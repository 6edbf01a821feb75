"""What a declaration says about a name: a number or a boolean cannot carry a stranger's text."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

NUMBER = (
    r"(?i:integer|long|short|float\d*|double|bool(ean)?|number|bigint|(big)?decimal|uuid|u?int\d*"
    r"|[iuf](\d+|size))|\d+"
)
# What may stand around a number in a type without letting text in.
AROUND = r"&'\w+|\b(mut|readonly|Option(al)?|None|null|undefined|Vec|Array|[lL]ist|[sS]et|uuid\.)\b"
MAX_TYPE = 200


def is_number(declaration: "SgNode", name: str) -> bool:
    """`declaration` is a parameter or a variable that has `name` in it."""
    typed = declaration.field("type")
    if not typed:  # TypeScript takes a parameter's type from its default.
        default = declaration.field("value") if declaration.kind() == "required_parameter" else None
        return default is not None and default.kind() in ("number", "true", "false")
    written = typed.text()[:MAX_TYPE]
    if member := re.search(rf"[{{;,\s]{re.escape(name)}\??\s*:([^;,}}\n]+)", written):
        written = member[1]
    words = re.findall(r"\w+|[\"'`]", re.sub(AROUND, "", written))
    return bool(words) and all(re.fullmatch(NUMBER, word) for word in words)
