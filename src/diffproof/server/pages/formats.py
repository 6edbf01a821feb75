"""How the templates write text, times and amounts."""

import re
import time
from datetime import UTC, date, datetime

from markupsafe import Markup, escape

from diffproof.core.wording import count, minute
from diffproof.render import safe
from diffproof.store.history import Summary

UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
MONTH = 30 * 86_400
COMMIT = re.compile(r"\b([0-9a-f]{10})[0-9a-f]{30}\b")


def visible(value: object) -> object:
    """Applied to all that a template prints: a character that hides or reorders text is shown."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return reveal(value)
    return "" if value is None else value


def reveal(text: str) -> str:
    return safe.HIDDEN.sub(lambda match: safe.fragment(match[0]), text.replace("\r\n", "\n"))


def prose(text: str) -> Markup:
    """Text in which only `inline code` keeps its meaning."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(reveal(text)))))


def heading(row: Summary) -> str:
    """What a review is of, in the words that its author would use."""
    if row.pull_request:
        return f"Pull request #{row.pull_request}"
    title = short(row.title).partition(" (merge base ")[0]
    branch = (row.change or "").partition("branch:")[2]
    if not re.match(r"(commit|patch|merge|staged|uncommitted)( (?!against)|$)", title):
        return title  # It starts with the name of a revision.
    return title[0].upper() + title[1:] + (f" on {branch}" if branch else "")


def short(text: str) -> str:
    return COMMIT.sub(r"\1", text)


def words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def when(moment: float) -> Markup:
    at, gone = datetime.fromtimestamp(moment, UTC), time.time() - moment
    spans = (count(round(abs(gone) / size), unit) for unit, size in UNITS if abs(gone) >= size)
    span = next(spans, "")
    text = "just now" if not span else f"{span} ago" if gone > 0 else f"in {span}"
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        at.isoformat(timespec="seconds"),
        minute(at),
        text if gone < MONTH else f"on {at.day} {at:%b %Y}",
    )


def day(iso: str) -> str:
    parsed = date.fromisoformat(iso)
    return f"{parsed.day} {parsed:%b}"


def money(dollars: float) -> str:
    return f"${dollars:.4f}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def number(value: float) -> str:
    return f"{value:,.0f}"


def percent(share: float) -> str:
    return f"{share:.0%}"


FILTERS = (prose, heading, short, words, when, day, money, duration, number, percent, count)
