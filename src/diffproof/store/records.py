"""What goes into the store.

These are written as JSON to the spool, to snapshots and to exports, which every later release must
read: add fields with defaults, and never rename one or change its meaning.
"""

from datetime import UTC, datetime
from typing import Literal, get_args

from msgspec import Struct

from diffproof.core.events import Event
from diffproof.core.hashing import sha256
from diffproof.core.review import Review

FORMAT = 1
DAY = 86_400
MAX_NOTE_BYTES = 2000  # As much as Engram keeps.
FULL_DAYS, GONE_DAYS = 60, 240  # Since a note's last use.

NoteType = Literal[
    "decision", "pattern", "bugfix", "learning", "architecture", "config", "discovery"
]
NOTE_TYPES: tuple[NoteType, ...] = get_args(NoteType)
Verdict = Literal["accepted", "rejected", "modified"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
# No amount of feedback makes a rule for these categories.
PROTECTED = ("secret", "security", "dependency")


def digest(text: str, length: int = 16) -> str:
    return sha256(text.encode(errors="replace"))[:length]


def note_id(text: str) -> str:
    return digest(" ".join(text.casefold().split()), 12)


def day_of(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()


class Project(Struct, frozen=True):
    """A repository as the store knows it. Everything is scoped by `key`."""

    key: str
    name: str
    path: str | None = None  # Of a local one.

    @classmethod
    def on_github(cls, name: str) -> "Project":
        return cls(digest(f"github:{name.lower()}"), name)


class Note(Struct, frozen=True, kw_only=True):
    id: str = ""  # From the text, so the same on every branch and in every export.
    type: NoteType = "learning"
    text: str
    path: str | None = None  # The file that it is about.
    topic: str | None = None  # A later note on the same topic replaces it.
    origin: str = ""  # In words: "added by hand", "review of pull request 7".
    change: str | None = None  # The change whose review wrote it.
    finding: str | None = None
    held: bool = False  # From an outside change, and neither merged nor accepted yet.
    contradicts: str | None = None  # The id of the other side, as a merge flagged it.
    created: float = 0.0  # Times are seconds since 1970.
    used: float = 0.0

    def strength(self, now: float) -> float:
        left = GONE_DAYS - (now - self.used) / DAY
        return max(0.0, min(1.0, left / (GONE_DAYS - FULL_DAYS)))


class Rule(Struct, frozen=True, kw_only=True):
    """What the team's feedback says about one rule's findings."""

    rule: str
    kind: Literal["noisy", "valued"]
    samples: int
    rejected: int
    weight: float  # Multiplies the confidence of its findings.


class FileDiff(Struct, frozen=True, kw_only=True):
    path: str
    status: str
    # "+", "-" or " "; the line, at base for "-" and otherwise at head; its text; whether lines were
    # left out above it. A very long line goes on in further rows with the same number.
    rows: tuple[tuple[str, int, str, bool], ...] = ()
    cut: bool = False  # Rows are missing from the end, to bound what is stored.


class Begun(Struct, frozen=True, kw_only=True, tag="begun"):
    format: int = FORMAT
    id: str
    at: float
    project: Project
    interface: str
    title: str
    mode: str
    change: str  # The same for every review of one pull request or branch.
    pull_request: int | None = None


class Happened(Struct, frozen=True, tag="happened"):
    at: int  # Microseconds since 1970. It rises within a review, so a reader can resume from it.
    event: Event


class Ended(Struct, frozen=True, kw_only=True, tag="ended"):
    review: Review
    diff: tuple[FileDiff, ...] = ()
    notes: tuple[Note, ...] = ()
    recalled: tuple[str, ...] = ()  # The ids of the notes that it used.
