"""Makes untrusted text stay text, in terminals, CI logs and Markdown.

Nothing is deleted: what could act or hide is shown instead, since it may be the very defect.
"""

import re

from diffproof.core.patterns import lazy

# Controls, invisible and direction-changing characters, and bytes that were not UTF-8.
HIDDEN = lazy(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069"
    "\ud800-\udfff\ufeff\U000e0000-\U000e007f]"
)
# A runner obeys `::name::` at the start of a line, and `##[name]` anywhere in it.
LOG_COMMAND = lazy(r"^[^\S\n]*:(?=:)|#(?=#(?:vso)?\[)", re.MULTILINE | re.IGNORECASE)


def terminal(text: str) -> str:
    """Text that can be printed as it is. Its line breaks and tabs are kept."""
    return log(_visible(text))


def line(text: str) -> str:
    """Text that can be printed as part of one line."""
    return log(" ".join(_visible(text).split()))


def name(path: str) -> str:
    """A file's name on one line, with its spaces kept."""
    return log(fragment(path))


def fragment(text: str) -> str:
    """Exact text for the middle of a line. The finished line must still go through `log`."""
    return _reveal(text).replace("\n", r"\n").replace("\t", r"\t")


def log(text: str) -> str:
    """Text that no CI runner takes for a command. Wrapping or joining text calls for it again."""
    return LOG_COMMAND.sub(r"\g<0> ", text) if "::" in text or "##" in text else text


def markdown(text: str) -> str:
    """Paragraphs in which only `inline code` and fenced code keep their meaning."""
    parts = re.split(r"(?m)^[ \t]*```[\w+-]*[ \t]*$", _visible(text))
    blocks = [
        fence(part.strip("\n")) if index % 2 else "\n".join(map(inline, part.strip().split("\n")))
        for index, part in enumerate(parts)
        if part.strip()
    ]
    return "\n\n".join(blocks)


def inline(text: str) -> str:
    """One line of Markdown in which only `inline code` keeps its meaning."""
    pieces: list[str] = []
    for quoted, word in re.findall(r"(``[^`](?:`?[^`])*+``|`[^`]+`)|(`|[^ `]+| )", line(text)):
        for piece in [code(quoted.strip("`").strip() or " ")] if quoted else _word(word):
            if pieces and pieces[-1].endswith("`") and piece.startswith("`"):
                pieces.append(" ")  # Spans that touch would be read as other spans.
            pieces.append(piece)
    return re.sub(r"^(?:(?=[-+=:])|\d+(?=[.)](?: |$)))", r"\g<0>\\", "".join(pieces))


def cell(text: str) -> str:
    """Like `inline`, for a table, where a pipe ends the cell even within code."""
    return inline(text).replace("|", r"\|")


def code(text: str) -> str:
    """A Markdown code span, such as a file's name."""
    text = _unmarked(fragment(text)) or " "
    ticks = "`" * (_longest_ticks(text) + 1)
    pad = " " if "`" in text else ""
    return log(f"{ticks}{pad}{text}{pad}{ticks}")


def fence(text: str, language: str = "") -> str:
    """A Markdown code block that its content cannot close. `language` must be trusted.

    It is for reading: code that will be applied must be checked to have come through unchanged.
    """
    ticks = "`" * max(3, _longest_ticks(text) + 1)
    return f"{ticks}{language}\n{_unmarked(terminal(text))}\n{ticks}"


def json(value: object) -> str:
    """JSON that is harmless to print, and reads back unchanged."""
    from json import dumps

    return re.sub(r"(?i)#(?=#(?:vso)?\[)", r"\\u0023", dumps(value, indent=2)) + "\n"


def _visible(text: str) -> str:
    return _reveal(text.replace("\r\n", "\n"))


def _reveal(text: str) -> str:
    if text.replace("\n", "").isprintable():
        return text
    return HIDDEN.sub(lambda match: ascii(match[0])[1:-1], text)


def _word(word: str) -> list[str]:
    # GitHub finds mentions, issues and addresses after it has undone escapes, but not in code.
    if not re.search(r"(?i)@\w|#\d|gh-\d|://|www\.", word):
        return [_escape(word)]
    start = len(word) - len(word.lstrip("(\"'"))
    end = len(word.rstrip(".,;:!?)\"'"))
    return [p for p in (_escape(word[:start]), code(word[start:end]), _escape(word[end:])) if p]


def _escape(word: str) -> str:
    word = re.sub(r"[\\*\[\]~#$&]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", word)
    return word.translate(
        {ord("<"): "&lt;", ord(">"): "&gt;", ord("`"): "&#96;", ord("|"): "&#124;"}
    )


def _unmarked(text: str) -> str:
    """Our markers are looked for in a comment's source, where even code would count."""
    return re.sub(r"(?i)<!(?=--\s*/?diffproof)", r"<!\\", text)


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
