"""What to review, and the change that it turns out to be."""

from typing import Literal

from msgspec import Struct

Content = Literal["text", "binary", "symlink", "submodule", "lfs", "oversize"]


class Target(Struct, frozen=True, kw_only=True):
    """A change as the user names it."""

    # A span is a range with no step to the merge base; with no base, it starts from nothing.
    # A snapshot is the work tree with no change, for a caller that chooses its own files.
    kind: Literal["worktree", "staged", "range", "span", "commit", "patch", "snapshot"] = "worktree"
    base: str = ""  # For a patch, optional: the commit that it applies to.
    head: str = "HEAD"
    merged: tuple[str, ...] = ()  # Staged or a span: commits merged in, whose work counts as base.
    patch: bytes = b""
    paths: tuple[str, ...] = ()  # Narrow the review to these, relative to the current folder.
    omit: tuple[str, ...] = ()  # Leave these as they are at base.
    untrusted: bool = False  # Someone else's change: policy comes from base, not the work tree.
    description: str = ""  # What the author says about it.


class Hunk(Struct, frozen=True):
    """Base lines replaced by head lines, with no context. Ends are exclusive; lines start at 1."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int

    @property
    def removed(self) -> range:
        return range(self.old_start, self.old_end)

    @property
    def added(self) -> range:
        return range(self.new_start, self.new_end)


class FileChange(Struct, frozen=True, kw_only=True):
    path: str  # At head; for a deleted file, at base.
    old_path: str | None  # At base; None for a new file.
    status: Literal["added", "modified", "deleted", "renamed"]
    content: Content = "text"
    hunks: tuple[Hunk, ...] = ()
    # Only the lines of a patch are known, and the others read as blank.
    partial: bool = False
    # Why the file is kept from the model and from all but the secret and dependency checks.
    skip: str | None = None
    # Skipped although it should have been reviewed, which makes the review incomplete.
    missed: bool = False

    @property
    def additions(self) -> list[range]:
        return [hunk.added for hunk in self.hunks]

    @property
    def removals(self) -> list[range]:
        return [hunk.removed for hunk in self.hunks]

    def added_lines(self) -> list[int]:
        return [line for hunk in self.hunks for line in hunk.added]

    def removed_lines(self) -> list[int]:
        return [line for hunk in self.hunks for line in hunk.removed]

    def line_at_base(self, line: int) -> int | None:
        """Where a line of head stood at base, or None if the change wrote it."""
        shift = 0
        for hunk in self.hunks:
            if line < hunk.new_start:
                break
            if line < hunk.new_end:
                return None
            shift = hunk.old_end - hunk.new_end
        return line + shift

    def line_at_head(self, line: int) -> int:
        """Where a line of base stands at head; for a removed line, where its hunk starts."""
        shift = 0
        for hunk in self.hunks:
            if line < hunk.old_start:
                break
            if line < hunk.old_end:
                return hunk.new_start
            shift = hunk.new_end - hunk.old_end
        return line + shift


class Change(Struct, frozen=True, kw_only=True):
    title: str  # What is compared with what, in words.
    base: str | None  # Commit ids, where that side is a commit.
    head: str | None
    files: tuple[FileChange, ...]
    description: str = ""

    def reviewable(self) -> list[FileChange]:
        return [file for file in self.files if not file.skip]
