"""Numbered code as a model reads it. Rows remember their origin, so quotes can be checked."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from diffproof.core.change import FileChange, Hunk
from diffproof.core.chat import estimate_tokens
from diffproof.core.finding import Excerpt
from diffproof.core.impact import Context
from diffproof.engine.brief import Brief
from diffproof.engine.packing import lot, pack
from diffproof.engine.prose import one_line

Side = Literal["head", "base"]
CONTEXT_LINES = 3
WIDTH = 500  # A longer line goes on in further rows with the same number.
GAP = "⋮"
# In one part, however short they are. A prime, so that files of one length never fill a part
# exactly: one more line would then move its boundaries.
MAX_CHANGED_ROWS = 397


class Row(Struct, frozen=True, gc=False):
    sign: str  # "+ ", "- " or "  " in a diff; "" elsewhere.
    line: int  # At base for a removed line, otherwise at head.
    text: str
    after_gap: bool = False

    @property
    def side(self) -> Side:
        return "base" if self.sign == "- " else "head"

    def __str__(self) -> str:
        return f"{GAP}\n" * self.after_gap + f"{self.sign}{self.line}  {self.text}"


class Listing(NamedTuple):
    path: str
    note: str
    rows: tuple[Row, ...]
    side: Side = "head"

    def __str__(self) -> str:
        return "\n".join([one_line(f"=== {self.path}: {self.note}"), *map(str, self.rows)])

    @property
    def tokens(self) -> int:
        return estimate_tokens(str(self))

    @property
    def is_diff(self) -> bool:
        return any(row.sign for row in self.rows)

    def unnumbered(self) -> str:
        rows = (f"{GAP}\n" * row.after_gap + f"{row.sign}|{row.text}" for row in self.rows)
        return "\n".join([self.path, self.note, *rows])

    def lines(self) -> set[int]:
        """The lines of head that it shows."""
        return {row.line for row in self.rows if row.sign != "- "} if self.side == "head" else set()


def text_of(listings: Iterable[Listing]) -> str:
    return "\n\n".join(map(str, listings))


def of_excerpt(excerpt: Excerpt, note: str, side: Side = "head") -> Listing:
    rows = tuple(Row("", n, text) for n, text in enumerate(excerpt.lines, excerpt.start))
    return Listing(excerpt.path, note, rows, side)


def of_context(context: Context) -> Listing:
    return of_excerpt(context.excerpt, context.why)


def within(listings: Iterable[Listing], tokens: int) -> list[Listing]:
    """Those that fit, taken in order."""
    kept = []
    for listing in listings:
        if (size := listing.tokens) <= tokens:
            kept.append(listing)
            tokens -= size
    return kept


def status_of(file: FileChange) -> str:
    return f"renamed from {file.old_path}" if file.status == "renamed" else file.status


def of_diff(brief: Brief, file: FileChange) -> Listing:
    head = brief.workspace.head.shown(file.path)
    hidden = not file.old_path or (file.status == "renamed" and brief.excluded(file.old_path))
    wanted = file.removed_lines() and not hidden
    base = brief.workspace.base.shown(file.old_path or "") if wanted else []
    rows = list(_diff_rows(file.hunks, base, head))
    if any(len(row.text) > WIDTH for row in rows):
        rows = [
            Row(row.sign, row.line, row.text[at : at + WIDTH], row.after_gap and not at)
            for row in rows
            for at in range(0, len(row.text) or 1, WIDTH)
        ]
    note = "; only the patch's lines are known, and the rest read as blank" * file.partial
    return Listing(file.path, status_of(file) + note, tuple(rows))


def _diff_rows(hunks: Sequence[Hunk], base: list[str], head: list[str]) -> Iterator[Row]:
    def rows(sign: str, lines: list[str], start: int, end: int) -> list[Row]:
        return [Row(sign, n, text) for n, text in enumerate(lines[start - 1 : end - 1], start)]

    done = 1  # The first line of head that is not yet shown.
    for index, hunk in enumerate(hunks):
        start = max(done, hunk.new_start - CONTEXT_LINES)
        end = hunk.new_end + CONTEXT_LINES
        if index + 1 < len(hunks):
            end = min(end, hunks[index + 1].new_start)
        block = [
            *rows("  ", head, start, hunk.new_start),
            *rows("- ", base, hunk.old_start, hunk.old_end),
            *rows("+ ", head, hunk.new_start, hunk.new_end),
            *rows("  ", head, hunk.new_end, end),
        ]
        if block and index and start > done:
            block[0] = replace(block[0], after_gap=True)
        yield from block
        done = end


def bulk(rows: Iterable[Row], limit: int) -> int:
    """The tokens of some rows; but a changed row counts for at least its share of a part."""
    sizes = [(estimate_tokens(f"{row}\n"), row.sign != "  ") for row in rows]
    changed = sum(is_changed for _, is_changed in sizes)
    return max(sum(size for size, _ in sizes), changed * limit // MAX_CHANGED_ROWS)


def split(diff: Listing, tokens: int) -> list[Listing]:
    """A diff in pieces that fit, parted between hunks or else between definitions."""
    empty = diff._replace(note=f"{diff.note}; one piece of a longer diff", rows=())
    room = tokens - empty.tokens
    if not diff.rows or bulk(diff.rows, tokens) <= room:
        return [diff]
    runs = pack(diff.rows, lambda row: bulk([row], tokens), _apart, room)
    return [empty._replace(rows=tuple(run)) for run in runs]


def _apart(above: Row, below: Row) -> tuple[int, ...]:
    indent = len(below.text) - len(below.text.lstrip())
    paragraph = not above.text.strip() and bool(below.text.strip())
    return below.after_gap, paragraph, -indent if paragraph else 0, lot(below.text)


def around(diff: Listing, file: FileChange, line: int, reach: int) -> Listing:
    """The rows of a diff near a line of head, or of base if the file is deleted."""

    def distance(index: int) -> int:
        row = diff.rows[index]
        moved = row.side == "base" and file.status != "deleted"
        return abs((file.line_at_head(row.line) if moved else row.line) - line)

    middle = min(range(len(diff.rows)), key=distance, default=0)
    return diff._replace(rows=diff.rows[max(middle - reach, 0) : middle + reach + 1])
