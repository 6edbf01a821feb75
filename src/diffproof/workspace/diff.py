"""The files and hunks between two trees."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

from msgspec import Struct

from diffproof.core.change import Content, FileChange, Hunk
from diffproof.core.errors import ToolError, UsageError
from diffproof.core.limits import MAX_CHANGED_FILES
from diffproof.workspace import threads
from diffproof.workspace.scratch import Blob, Entry, Scratch, path_text

RAW_ROW = re.compile(rb":(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|[A-Z])\0([^\0]+)\0")
# Without context, every line of content starts with + or -, so none can pass for a header.
HEADER = re.compile(rb"\nindex (\w+)\.\.(\w+)|\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
LFS_POINTER = b"version https://git-lfs."
GIT_CRYPT = b"\0GITCRYPT"
ABSENT = "000000"

SPECIAL_MODES: dict[str, Content] = {"120000": "symlink", "160000": "submodule"}

Reader = Callable[[list[str]], Iterator[Blob]]


class Pair(Struct, frozen=True):
    """A row of git's own list of changed files."""

    old_path: str
    path: str
    old: Entry
    new: Entry


def changed_pairs(scratch: Scratch, base: str, head: str, *options: str) -> list[Pair]:
    raw = scratch.git("diff-tree", "-r", "-z", "--raw", *options, base, head)
    pairs = []
    for row in RAW_ROW.findall(raw):
        old_mode, mode, old_oid, oid, renamed_from, path = map(path_text, row)
        pairs.append(Pair(renamed_from or path, path, Entry(old_mode, old_oid), Entry(mode, oid)))
    refuse_too_many(len(pairs))
    return pairs


def refuse_too_many(files: int) -> None:
    if files > MAX_CHANGED_FILES:
        raise UsageError(
            f"The change has {files:,} files; the limit is {MAX_CHANGED_FILES:,}.",
            "Add build output and dependencies to .gitignore, or review a smaller range.",
        )


def changed_files(scratch: Scratch, base: str, head: str) -> list[FileChange]:
    return files_of(scratch, base, head, changed_pairs(scratch, base, head, "-M"), scratch.blobs)


def files_of(
    scratch: Scratch, base: str, head: str, pairs: list[Pair], read: Reader
) -> list[FileChange]:
    """For a caller who already has the pairs, with renames, and will want the files' text."""
    if not pairs:
        return []
    options = ["-r", "-M", "-U0", "--full-index"]
    compare = partial(scratch.git, "diff-tree", *options, base, head)
    patch = threads.start(compare) if len(pairs) > threads.FEW_FILES else compare
    contents = _contents(read, [p.old if p.new.mode == ABSENT else p.new for p in pairs])
    hunks = _hunks(patch())
    return [
        _file_change(scratch, pair, content, hunks)
        for pair, content in zip(pairs, contents, strict=True)
    ]


def _hunks(patch: bytes) -> dict[tuple[str, str], list[Hunk]]:
    """Hunks by the ids of the two blobs, which spares us git's quoting of file names."""
    hunks: dict[tuple[str, str], list[Hunk]] = {}
    current: list[Hunk] = []
    for old_oid, oid, old_start, old_count, start, count in HEADER.findall(patch):
        if oid:
            current = hunks[old_oid.decode(), oid.decode()] = []
        else:
            current.append(Hunk(*line_span(old_start, old_count), *line_span(start, count)))
    return hunks


def line_span(start: bytes, count: bytes) -> tuple[int, int]:
    """One side of a hunk header. Git numbers an empty side by the line before it."""
    length = int(count or 1)
    first = int(start) + (length == 0)
    return first, first + length


def _file_change(
    scratch: Scratch, pair: Pair, content: Content, hunks: dict[tuple[str, str], list[Hunk]]
) -> FileChange:
    added, deleted = pair.old.mode == ABSENT, pair.new.mode == ABSENT
    found = hunks.get((pair.old.oid, pair.new.oid), [])
    if content == "text" and not found and not deleted and pair.old.oid != pair.new.oid:
        content, found = _became_text(scratch, pair)
    moved: Literal["modified", "renamed"] = "modified" if pair.path == pair.old_path else "renamed"
    return FileChange(
        path=pair.path,
        old_path=None if added else pair.old_path,
        status="added" if added else "deleted" if deleted else moved,
        content=content,
        hunks=tuple(found) if content == "text" else (),
    )


def _contents(read: Reader, entries: list[Entry]) -> list[Content]:
    blobs = read([entry.oid for entry in entries if entry.is_file])
    return [_content(next(blobs)) if e.is_file else SPECIAL_MODES[e.mode] for e in entries]


def _content(blob: Blob) -> Content:
    if blob.binary:
        return "binary"
    if blob.oversize:
        return "oversize"
    return "lfs" if blob.data.startswith(LFS_POINTER) and blob.size < 1024 else "text"


def _became_text(scratch: Scratch, pair: Pair) -> tuple[Content, list[Hunk]]:
    """Git gives no hunks against a base that is not text, so every line is new."""
    data = scratch.blob(pair.new.oid).data
    if pair.old.is_file:
        old = scratch.blob(pair.old.oid)
        if old.data.startswith(GIT_CRYPT):
            return "binary", []  # The work tree holds plain text that git would encrypt.
        if _content(old) == "text":
            raise ToolError(f"git lists {pair.path} as changed but gave no diff for it.")
    lines = data.count(b"\n") + (not data.endswith(b"\n"))
    return "text", [Hunk(1, 1, 1, lines + 1)] if data else []
