"""The words of a prompt: our own from Markdown files, and everyone else's inside fences."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from diffproof.core.chat import estimate_tokens

CUT = "[cut for length]"


@cache
def instructions(name: str) -> str:
    return (Path(__file__).with_name("prompts") / f"{name}.md").read_text("utf-8").strip()


def fenced(heading: str, data: str) -> str:
    """Untrusted text under a heading of ours, in a fence longer than any that it holds."""
    if not data.strip():
        return ""
    fence = "`" * max([4, *(len(run) + 1 for run in re.findall("`+", data))])
    return f"## {heading}\n{fence}data\n{data}\n{fence}"


def joined(*sections: str) -> str:
    return "\n\n".join(filter(None, sections))


def one_line(text: str) -> str:
    """A name or title that cannot pass for more than one row of a listing."""
    return re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029]+", " ", text)


def clipped(text: str, tokens: int) -> str:
    """The start of a text, marked if there was more."""
    size = estimate_tokens(text)
    if size <= tokens:
        return text
    data = text.encode()
    start = data[: max(0, len(data) * tokens // size - len(CUT) - 1)].decode(errors="ignore")
    return f"{start.rpartition(chr(10))[0] or start}\n{CUT}"


def tokens_of(texts: Iterable[str]) -> int:
    return sum(map(estimate_tokens, texts))
