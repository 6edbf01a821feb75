"""Colour and decoration for a terminal, or their plain stand-ins."""

import re
from functools import cache
from typing import Any

import click
from msgspec import Struct

from diffproof.render import safe
from diffproof.render.table import fold

# Only the terminal's own palette is used, since the user has fitted it to their background.
TOKEN_COLOURS = {"Keyword": "magenta", "String": "green", "Number": "cyan", "Function": "blue"}
FANCY = {"|": "│", ">": "▶", "-": "·"}


class Pen(Struct, frozen=True):
    colour: bool
    width: int

    def paint(self, text: str, **style: Any) -> str:
        return click.style(text, **style) if self.colour and text and style else text

    def mark(self, plain: str) -> str:
        return FANCY[plain] if self.colour else plain

    def badge(self, word: str, colour: str) -> str:
        if self.colour:
            return click.style(f" {word.upper()} ", fg=colour, bold=True, reverse=True)
        return f"[{word.upper()}]"

    def prose(self, text: str, indent: int = 0, lead: str = "", **style: Any) -> list[str]:
        """Untrusted text, wrapped. `lead` is printed in the first line's indent."""
        room = max(20, self.width - indent)
        paragraphs = safe.terminal(text).expandtabs(4).strip().split("\n")
        wrapped = "\n".join(line for paragraph in paragraphs for line in fold(paragraph, room))
        first, *rest = self._quotes(safe.log(wrapped), style).split("\n")
        gap = " " * (indent - len(click.unstyle(lead)))
        return [(lead + gap + first).rstrip(), *((" " * indent + line).rstrip() for line in rest)]

    def source(self, line: str, language: str) -> str:
        """One safe line of code, highlighted alone: an excerpt may begin within a string."""
        if not (self.colour and language):
            return line
        return "".join(
            self.paint(text.rstrip("\n"), **_token_style(tuple(kind)))
            for kind, text in _lexer(language).get_tokens(line)
        )

    def _quotes(self, text: str, style: dict[str, Any]) -> str:
        """Colours `code`, line by line so that no colour runs into an indent."""
        if not self.colour:
            return text
        return "".join(
            "\n".join(
                self.paint(line, **(style | {"fg": "cyan"} if index % 2 else style))
                for line in part.split("\n")
            )
            for index, part in enumerate(re.split(r"(`[^`]+`)", text))
        )


@cache
def _lexer(language: str) -> Any:
    from pygments.lexers import get_lexer_by_name  # type: ignore[import-untyped]

    return get_lexer_by_name(language)


@cache
def _token_style(kind: tuple[str, ...]) -> dict[str, Any]:
    if "Comment" in kind:
        return {"dim": True}
    return next(({"fg": TOKEN_COLOURS[part]} for part in kind if part in TOKEN_COLOURS), {})
