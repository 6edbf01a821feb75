"""A saved run. Its figures are derived from the outcomes, so old runs get new measures."""

import os
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from diffproof.app.setup.configuration import read_file
from diffproof.core.errors import UsageError
from diffproof.core.redaction import redact, redact_all
from diffproof.core.review import Status
from diffproof.store.access import Store
from diffproof.workspace.files import SHARED, write_whole


class DefectOutcome(Struct, frozen=True, kw_only=True):
    kind: str
    found: bool
    shown: bool | None  # Whether the first prompt holds a line of its `needs`, if it has any.


class FindingOutcome(Struct, frozen=True, kw_only=True):
    path: str
    line: int
    severity: str
    rule: str
    title: str
    true: bool


class Outcome(Struct, frozen=True, kw_only=True):
    id: str
    language: str
    status: Status
    complete: bool
    defects: tuple[DefectOutcome, ...]
    findings: tuple[FindingOutcome, ...]
    tokens: int
    cost_usd: float
    seconds: float


class Run(Struct, frozen=True, kw_only=True):
    label: str
    started: str  # ISO 8601.
    outcomes: tuple[Outcome, ...]


def save(run: Run, file: Path) -> None:
    write_whole(file, msgspec.json.format(msgspec.json.encode(redact_all(run))), SHARED)


def record(run: Run, store: Store) -> None:
    """As a job that is done, which is how the dashboard knows its own runs. Raises StoreError."""
    from diffproof.store import jobs, packing, tenants

    job = jobs.Job(
        id=os.urandom(8).hex(),
        kind="eval",
        state="done",
        repository="",
        installation=tenants.OWN,
        correlation=os.urandom(16).hex(),
        created=datetime.fromisoformat(run.started).timestamp(),
        detail=redact(run.label),
    )
    with store.writing() as db:
        jobs.add(db, job, result=packing.pack(redact_all(run)))


def load(file: Path) -> Run:
    try:
        return msgspec.json.decode(read_file(file), type=Run)
    except (msgspec.DecodeError, RecursionError) as error:
        remedy = "Make one with `diffproof eval run --save FILE`."
        raise UsageError(f"{file} is not a saved run: {error}.", remedy) from None
