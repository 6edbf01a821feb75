"""The hidden first line by which we know our own comments, and what it carries.

These stay on pull requests for good, so a field may be added but never renamed or retyped.
"""

import base64
import re
import zlib
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from diffproof.core.finding import Finding
from diffproof.core.limits import MB
from diffproof.core.redaction import redact_all
from diffproof.core.review import Deliberation

MARKER = re.compile(r"<!-- diffproof:(\w+) ([A-Za-z0-9+/=]+) -->\s*")
MAX_BODY = 65_000  # Under GitHub's limits for comments and for a check run's summary.

ThreadState = Literal["open", "fixed", "dismissed", "withdrawn"]


class Ledger(Struct, frozen=True, kw_only=True):
    """What the models last said of a pull request, so that a later push starts from it."""

    base: str
    head: str
    recipe: str  # A digest of the settings that it was said under.
    complete: bool  # Whether every file was covered, and every finding fits here.
    findings: tuple[Finding, ...] = ()
    deliberation: Deliberation = Deliberation()


class Sighting(Struct, frozen=True, array_like=True):
    id: str
    path: str
    line: int
    kind: str
    title: int  # A checksum.
    secret_lines: int = 0  # How many lines it spans, if it is a secret.


class Trail(Struct, frozen=True):
    """Where the findings stood at the last head that was reviewed, so that they keep their ids."""

    head: str
    sightings: tuple[Sighting, ...] = ()


class SummaryMark(Struct, frozen=True, omit_defaults=True):
    scope: str  # Tells apart the workflows that post as one bot.
    ledger: Ledger | None = None
    trail: Trail | None = None


class ThreadMark(Struct, frozen=True, kw_only=True):
    scope: str
    ids: tuple[str, ...]  # Findings with one cause share a thread.
    paths: tuple[str, ...]  # Of the findings and of their cause.
    head: str  # The commit at which it was opened, or opened again.
    from_model: bool
    tools: tuple[str, ...] = ()  # Its sources, if all of them have to be installed.
    state: ThreadState = "open"


class ReplyMark(Struct, frozen=True):
    scope: str
    to: int  # The comment that is answered.


Mark = TypeVar("Mark", SummaryMark, ThreadMark, ReplyMark)
KINDS = {SummaryMark: "summary", ThreadMark: "finding", ReplyMark: "reply"}


def marker(mark: Mark) -> str:
    packed = base64.b64encode(zlib.compress(msgspec.json.encode(redact_all(mark)), 9))
    return f"<!-- diffproof:{KINDS[type(mark)]} {packed.decode()} -->\n"


def marked(mark: Mark, text: str) -> str:
    """A body that GitHub accepts. Renderers trim by priority; this cut is the last resort."""
    return (marker(mark) + text)[:MAX_BODY]


def read_mark(body: str, kind: type[Mark]) -> Mark | None:
    """Only a marker that opens the body counts, so one that is quoted does not."""
    found = MARKER.match(body)
    if not found or found[1] != KINDS[kind]:
        return None
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(found[2]), 4 * MB)
        return msgspec.json.decode(data, type=kind)
    except (ValueError, RecursionError, zlib.error):
        return None


def unmarked(body: str) -> str:
    found = MARKER.match(body)
    return body[found.end() :] if found else body
