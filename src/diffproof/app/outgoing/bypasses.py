"""The record of pushes that skipped their review: a JSON line each, only ever appended."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from diffproof.core.redaction import redact
from diffproof.workspace.repository import Repository


class Bypass(Struct, frozen=True):
    at: datetime
    head: str | None
    command: str


def record(repository: Repository, arguments: Sequence[str]) -> None:
    command = redact(shlex.join(["git", "push", *arguments]))
    now = datetime.now(UTC).replace(microsecond=0)
    bypass = Bypass(now, repository.find_commit("HEAD"), command)
    with _file(repository).open("ab") as log:
        log.write(b"\n" + msgspec.json.encode(bypass))  # A torn line then spoils no other.


def recorded(repository: Repository) -> list[Bypass]:
    file, found = _file(repository), []
    for line in file.read_bytes().splitlines() if file.exists() else ():
        with suppress(msgspec.DecodeError):
            found.append(msgspec.json.decode(line, type=Bypass))
    return found


def _file(repository: Repository) -> Path:
    """In the git folder, so that it moves with the clone."""
    return repository.common_dir / "diffproof-bypasses.jsonl"
