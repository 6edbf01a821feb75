"""Findings that the team has ruled out: one small file each, reviewed and shared like code."""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from diffproof.app.setup.configuration import parse_toml
from diffproof.core.errors import UsageError
from diffproof.core.finding import SEVERITIES, Finding, Severity
from diffproof.core.redaction import redact_all
from diffproof.workspace.files import SHARED, write_whole
from diffproof.workspace.policy import Policy

FOLDER = ".diffproof/dismissals"
FILE_NAME = re.compile(r"/([0-9a-f]{12})\.toml$")


class Dismissal(Struct, frozen=True, kw_only=True):
    """The file's name is the finding's id."""

    reason: str
    path: str = ""
    rule: str = ""
    title: str = ""
    severity: Severity = "critical"

    def covers(self, finding: Finding) -> bool:
        """A model's findings on one line share an id, and a graver, unrelated one is news."""
        graver = SEVERITIES.index(finding.severity) < SEVERITIES.index(self.severity)
        old, new = (set(re.findall(r"\b\w{5}", t.lower())) for t in (self.title, finding.title))
        return not (finding.from_model and graver and old.isdisjoint(new))


def dismissed_ids(policy: Policy) -> list[str]:
    return [name[1] for path in policy.under(FOLDER) if (name := FILE_NAME.search(path))]


def read(policy: Policy, finding_id: str) -> Dismissal | None:
    name = f"{FOLDER}/{finding_id}.toml"
    text = policy.text(name)
    try:
        return None if text is None else msgspec.convert(parse_toml(text, name), Dismissal)
    except msgspec.ValidationError as error:
        raise UsageError(f"{name} is not a dismissal: {error}.", "Correct or delete it.") from None


def write(root: Path, finding: Finding, reason: str) -> Path:
    import tomlkit

    if not reason.strip():
        raise UsageError("A dismissal needs a reason.", "Say why with --reason.")
    record = Dismissal(
        reason=reason,
        path=finding.path,
        rule=finding.rule,
        title=finding.title,
        severity=finding.severity,
    )
    file = _file(root, finding.id)
    write_whole(file, tomlkit.dumps(msgspec.to_builtins(redact_all(record))).encode(), SHARED)
    return file


def remove(root: Path, finding_id: str) -> None:
    _file(root, finding_id).unlink()


def _file(root: Path, finding_id: str) -> Path:
    file = root / FOLDER / f"{finding_id}.toml"
    if file.resolve() != file:
        raise UsageError(f"{FOLDER} leads through a symbolic link.", "Make it a real folder.")
    return file
