"""The latest review of a checkout, so that later commands can name its findings by id."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from diffproof.app.reviewing.request import Request
from diffproof.core.errors import UsageError
from diffproof.core.finding import Finding
from diffproof.core.hashing import sha256
from diffproof.core.review import Review
from diffproof.workspace.files import write_whole
from diffproof.workspace.folders import cache_folder
from diffproof.workspace.repository import Repository

SHORTEST_PREFIX = 4


class LastReview(Struct, frozen=True):
    findings: tuple[Finding, ...]
    mode: str
    texts: dict[str, str]  # A fingerprint of each file with a suggestion, as it was reviewed.

    def finding(self, typed: str) -> Finding:
        finding_id = complete_id(
            typed, [finding.id for finding in self.findings], "the last review"
        )
        return next(finding for finding in self.findings if finding.id == finding_id)


def complete_id(typed: str, ids: Iterable[str], where: str) -> str:
    prefix = typed.strip().lower()
    matches = [i for i in ids if len(prefix) >= SHORTEST_PREFIX and i.startswith(prefix)]
    if len(matches) != 1:
        raise UsageError(
            f"'{typed}' names {'several findings' if matches else 'no finding'} in {where}.",
            "Copy the id from the report of `diffproof review`.",
        )
    return matches[0]


def fingerprint(text: str | None) -> str:
    return sha256((text or "").encode())


def save(request: Request, review: Review) -> None:
    repository, head = request.workspace.repository, request.workspace.head
    if not repository or request.options.interface in ("server", "action", "eval"):
        return
    unasked = request.options.interface == "hook" or review.status == "skipped"
    if unasked and not review.findings:  # The user may still be working through the one before.
        return
    fixable = {finding.path for finding in review.findings if finding.suggestion is not None}
    texts = {path: fingerprint(head.text(path)) for path in fixable}
    with suppress(OSError):  # A read-only home folder must not stop a review.
        record = LastReview(review.findings, review.mode, texts)
        write_whole(_file(repository), msgspec.json.encode(record))


def load(repository: Repository) -> LastReview:
    try:
        return msgspec.json.decode(_file(repository).read_bytes(), type=LastReview)
    except (OSError, msgspec.DecodeError):
        raise UsageError("This checkout has no review yet.", "Run `diffproof review`.") from None


def _file(repository: Repository) -> Path:
    """One for each worktree."""
    return cache_folder(repository) / f"last-review-{repository.git_dir.name}.json"
