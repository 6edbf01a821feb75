"""Where a finding's comment can stand. One comment outside the diff loses the whole review."""

from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct

from diffproof.core.change import FileChange
from diffproof.core.finding import Finding

CONTEXT = 3  # The lines that GitHub shows around a change.


class Anchor(Struct, frozen=True):
    path: str
    start: int
    line: int  # The last of the range.
    side: Literal["LEFT", "RIGHT"] = "RIGHT"

    def covers(self, finding: Finding) -> bool:
        """Whether these are exactly the lines that the finding's suggestion replaces."""
        return self == Anchor(finding.path, finding.line, finding.end_line)

    def overlaps(self, finding: Finding) -> bool:
        here = self.path == finding.path and self.side == "RIGHT"
        return here and self.start <= finding.end_line and finding.line <= self.line


def anchor(finding: Finding, files: Mapping[str, FileChange]) -> Anchor | None:
    """The finding's own lines if the diff shows them, else the changed line that causes it."""
    return next(_candidates(finding, files), None)


def _candidates(finding: Finding, files: Mapping[str, FileChange]) -> Iterator[Anchor]:
    for shown in _shown(files.get(finding.path)):
        first, last = max(finding.line, shown.start), min(finding.end_line, shown.stop - 1)
        if first <= last:
            yield Anchor(finding.path, first, last)
    if finding.cause and finding.cause.path in files:
        yield from _changed(files[finding.cause.path], finding.cause.line, finding)
    for cited in finding.evidence:
        if cited.path in files:
            hunks, old = files[cited.path].hunks, cited.side == "base"
            if any(cited.line in (hunk.removed if old else hunk.added) for hunk in hunks):
                yield Anchor(cited.path, cited.line, cited.line, "LEFT" if old else "RIGHT")


def _shown(file: FileChange | None) -> list[range]:
    """The lines of head in each hunk as GitHub draws it: hunks whose context touches are one."""
    spans: list[range] = []
    for hunk in file.hunks if file and file.status != "deleted" else ():
        start = max(hunk.new_start - CONTEXT, 1)
        if spans and start <= spans[-1].stop:
            start = spans.pop().start
        spans.append(range(start, hunk.new_end + CONTEXT))
    return spans


def _changed(file: FileChange, line: int, finding: Finding) -> Iterator[Anchor]:
    """A line that the change wrote or, where it only took lines away, one of those."""
    cited = [c.line for c in finding.evidence if c.path == file.path and c.side == "base"]
    for hunk in file.hunks:
        if line in hunk.added:
            yield Anchor(file.path, line, line)
        elif not hunk.added and (file.status == "deleted" or hunk.new_start - line in (0, 1)):
            removed = next((number for number in cited if number in hunk.removed), hunk.old_start)
            yield Anchor(file.path, removed, removed, "LEFT")
