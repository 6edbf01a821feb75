"""Write the suggestions of the last review into the work tree, and review what they changed."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from diffproof.app.options import Options
from diffproof.app.review import conclude
from diffproof.app.reviewing import last_review
from diffproof.app.reviewing.evidence import gather
from diffproof.app.reviewing.preparing import prepare
from diffproof.app.reviewing.suggestions import patched
from diffproof.core.change import Target
from diffproof.core.errors import UsageError
from diffproof.core.events import Emit
from diffproof.core.finding import Finding
from diffproof.core.review import Review
from diffproof.workspace.files import write_whole
from diffproof.workspace.policy import Folder
from diffproof.workspace.repository import Repository, require_repository

MAX_ROUNDS = 2


class Fixes(Struct, frozen=True):
    findings: tuple[Finding, ...]
    overlapping: tuple[Finding, ...]  # Left out, since a more serious one edits the same lines.


def offered(folder: Path, ids: Sequence[str]) -> Fixes:
    """The suggestions with these ids, or all of them."""
    repository = require_repository(folder)
    last = last_review.load(repository)
    named = list(dict.fromkeys(last.finding(typed) for typed in ids))
    if bare := next((finding for finding in named if finding.suggestion is None), None):
        raise UsageError(f"Finding {bare.id} has no suggestion.", "It needs a fix by hand.")
    chosen: list[Finding] = []
    overlapping: list[Finding] = []
    for finding in named or [f for f in last.findings if f.suggestion is not None]:
        (overlapping if _overlap([*chosen, finding]) else chosen).append(finding)
    _check_unchanged(repository, chosen)
    return Fixes(tuple(chosen), tuple(overlapping))


def apply(folder: Path, findings: Sequence[Finding], options: Options, emit: Emit) -> Review:
    """Returns the review of the patched lines, whose suggestions the next round may take."""
    repository = require_repository(folder)
    by_path = {f.path: [other for other in findings if other.path == f.path] for f in findings}
    with prepare(folder, Target(), options, emit) as request:
        _check_unchanged(repository, findings)
        workspace, before = request.workspace, request.workspace.head
        blobs = {path: blob.data for path in by_path if (blob := before.blob(path))}
        after = before.edited({path: patched(data, by_path[path]) for path, data in blobs.items()})
        for path, fixes in by_path.items():
            file = repository.root / path
            write_whole(file, patched(file.read_bytes(), fixes))
        edit = workspace.between(before, after)
        titled = replace(edit.change, title="the applied suggestions", head=None)
        again = request.about(replace(edit, change=titled))
        return conclude(again, gather(again))


def _overlap(findings: list[Finding]) -> bool:
    ordered = sorted(findings, key=lambda finding: (finding.path, finding.line))
    return any(a.path == b.path and b.line <= a.end_line for a, b in pairwise(ordered))


def _check_unchanged(repository: Repository, findings: Sequence[Finding]) -> None:
    texts, work_tree = last_review.load(repository).texts, Folder(repository.root)
    for finding in findings:
        if last_review.fingerprint(work_tree.text(finding.path)) != texts.get(finding.path):
            raise UsageError(
                f"{finding.path} has changed since the review, so nothing was applied.",
                "Run `diffproof review` again.",
            )
