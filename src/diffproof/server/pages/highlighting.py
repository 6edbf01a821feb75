"""Lines of code as HTML, coloured where the language is known."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape

from markupsafe import Markup
from pygments.lexer import Lexer  # type: ignore[import-untyped]
from pygments.lexers import get_lexer_by_name  # type: ignore[import-untyped]
from pygments.token import Token, _TokenType  # type: ignore[import-untyped]

from diffproof.render.phrases import language
from diffproof.server.pages.formats import reveal

CLASSES = {
    Token.Comment: "c",
    Token.String: "s",
    Token.Number: "n",
    Token.Keyword.Constant: "n",
    Token.Keyword: "k",
    Token.Operator.Word: "k",
    Token.Name.Builtin: "n",
    Token.Name.Tag: "n",
    Token.Name.Function: "f",
    Token.Name.Class: "f",
    Token.Name.Decorator: "f",
}
LONGEST_LINE = 1000  # Some lexers take quadratic time over a minified line.
# The first triple quote of some lines of Python, when it ends a string that began above them.
CLOSES_A_STRING = re.compile(r'(?:(?!""").)*?(?:[^\s:=(,]\s*\n|\A)[ \t]*"""[ \t]*(?:\n|\Z)', re.S)


def plain(lines: Sequence[str]) -> list[Markup]:
    return [Markup(escape(reveal(line.removesuffix("\r")))) for line in lines]


def coloured(path: str, lines: Sequence[str]) -> list[Markup]:
    name = language(path)
    if not name or not lines or max(map(len, lines)) > LONGEST_LINE:
        return plain(lines)
    text = "\n".join(reveal(line.removesuffix("\r")) for line in lines)
    opening = '"""' if name == "python" and CLOSES_A_STRING.match(text[:LONGEST_LINE]) else ""
    pieces = []
    # The last line ends an open comment. Without it, each `/*` would be followed to the end.
    for start, kind, token in _lexer(name).get_tokens_unprocessed(f"{opening}{text}\n*/\n"):
        shown = escape(token[max(len(opening) - start, 0) :])
        if style := _class(kind):
            tag = f'<span class="{style}">'
            shown = tag + shown.replace("\n", f"</span>\n{tag}") + "</span>"
        pieces.append(shown)
    marked = "".join(pieces).split("\n")[:-2]
    return list(map(Markup, marked)) if len(marked) == len(lines) else plain(lines)


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name)


@cache
def _class(kind: _TokenType) -> str:
    return next((style for family, style in CLASSES.items() if kind in family), "")
