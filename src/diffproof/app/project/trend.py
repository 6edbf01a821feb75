"""Compare a health check with the last one of the same files."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from diffproof.app.reviewing.request import Request
from diffproof.core.finding import Finding
from diffproof.core.hashing import sha256
from diffproof.core.health import Health, Trend
from diffproof.workspace.files import write_whole
from diffproof.workspace.folders import data_folder, repository_key


class Run(Struct, frozen=True):
    at: datetime
    score: int
    findings: frozenset[str]


def follow(request: Request, scope: Path, health: Health, findings: Sequence[Finding]) -> Health:
    """Adds the trend and keeps this run. One with gaps would show problems as resolved."""
    if health.score is None or health.gaps:
        return health
    settings = request.settings
    alike = repr((scope.parts, settings.level, sorted(settings.disabled_tools))).encode()
    name = f"{repository_key(request.workspace.repository)}-{sha256(alike)[:12]}"
    file = data_folder() / "health" / f"{name}.json"
    ids = frozenset(finding.id for finding in findings)
    with suppress(OSError, msgspec.DecodeError):
        last = msgspec.json.decode(file.read_bytes(), type=Run)
        new, resolved = len(ids - last.findings), len(last.findings - ids)
        trend = Trend(since=last.at, score=last.score, new=new, resolved=resolved)
        health = replace(health, trend=trend)
    run = Run(datetime.now(UTC).replace(microsecond=0), health.score or 0, ids)
    try:
        write_whole(file, msgspec.json.encode(run))
    except OSError as error:
        return replace(health, notices=(*health.notices, f"No trend can be kept: {error}."))
    return health
