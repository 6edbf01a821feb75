"""Remedies are written for the command line. Here they are reworded for readers without one."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from diffproof.core.review import Review

# A flag becomes the setting, or the tool's argument, that does the same.
SAME = {
    r"--budget ([\d.]*\d)": r"`budget_usd = \1`",
    r"--model ([^\s,]*\w)": r"`model = \1`",
    r"--disable-tool (\S*\w)": r"`disabled_tools = \1`",
    r"--base-url(?: URL)?": "`base_url`",
    r"--lens-dir": "`lens_dir`",
    r"--commit or --base": "`base`",
    r"--staged": "`staged`",
    r", put it in a file and pass --env-file FILE": "",
}
BETWEEN_CLAUSES = r"(; |, or |(?<=\.) )"
# Other programs' flags stand between backticks, with their command.
CODE, FLAG = r"`[^`]*`", r"(?<![\w'-])--[a-z]"


def without_flags(text: str, commands: bool = True) -> str:
    """A clause that needs a flag goes. Without `commands`, so does one that runs diffproof."""
    for flag, setting in SAME.items():
        text = re.sub(flag, setting, text)
    first, *rest = re.split(BETWEEN_CLAUSES, text)
    clauses = list(zip(["", *rest[::2]], [first, *rest[1::2]], strict=True))
    kept = [
        (joint, clause)
        for joint, clause in clauses
        if not re.search(FLAG, re.sub(CODE, "", clause))
        and (commands or "`diffproof " not in clause)
    ]
    if kept == clauses:
        return text
    left = "".join(part for pair in kept for part in pair).removeprefix(kept[0][0] if kept else "")
    return left and f"{left[0].upper()}{left[1:].removesuffix('.')}."


def reworded(review: Review, word: Callable[[str], str]) -> Review:
    gaps = tuple(replace(gap, remedy=word(gap.remedy)) for gap in review.gaps)
    return replace(review, gaps=gaps, notices=tuple(filter(None, map(word, review.notices))))
