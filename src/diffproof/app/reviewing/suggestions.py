"""A suggestion is offered only if it applies, parses and adds no finding."""

import codecs
from collections.abc import Sequence

from msgspec.structs import replace

from diffproof.analyzers.job import Job
from diffproof.analyzers.registry import BUILT_IN, analyse
from diffproof.app.reviewing.request import Request
from diffproof.core.events import discard
from diffproof.core.finding import Finding
from diffproof.core.redaction import PLACEHOLDER, redact
from diffproof.workspace.tree import split_lines


def patched(data: bytes, findings: Sequence[Finding]) -> bytes:
    """A file with suggestions applied. Its other bytes, line endings and BOM stay as they are."""
    bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    lines = data.removeprefix(bom).split(b"\n")
    ending = b"\r" if lines[0].endswith(b"\r") else b""
    for finding in sorted(findings, key=lambda finding: -finding.line):
        new = [line.encode() + ending for line in suggested_lines(finding)]
        if new and finding.end_line == len(lines):  # The last line, with no newline after it.
            new[-1] = new[-1].removesuffix(ending)
        lines[finding.line - 1 : finding.end_line] = new
    return bom + b"\n".join(lines)


def suggested_lines(finding: Finding) -> list[str]:
    return split_lines((finding.suggestion or "").replace("\r\n", "\n"))


def is_sound(request: Request, finding: Finding) -> bool:
    workspace = request.workspace
    blob = workspace.head.blob(finding.path)
    partial = any(file.partial for file in workspace.change.files)
    if not blob or partial or not _fits(workspace.head.lines(finding.path), finding):
        return False
    after = workspace.head.edited({finding.path: patched(blob.data, [finding])})
    settings = replace(request.settings, level="normal", enabled_tools=(), disabled_tools=())
    job = Job(workspace.between(workspace.head, after), settings, request.cache)
    analysis = analyse(job, discard, BUILT_IN)
    return not analysis.findings and not analysis.gaps


def _fits(lines: list[str], finding: Finding) -> bool:
    text, new = finding.suggestion or "", suggested_lines(finding)
    old = lines[finding.line - 1 : finding.end_line]
    if not 0 < finding.line <= finding.end_line <= len(lines) or new == old:
        return False
    # The model never saw what stood behind a placeholder or an undecodable byte.
    if PLACEHOLDER in redact(text, finding.path) or "\ufffd" in text:
        return False
    before, after = lines[: finding.line - 1][-1:], lines[finding.end_line :][:1]
    return not (_repeats(new[:1], before, old[:1]) or _repeats(new[-1:], after, old[-1:]))


def _repeats(edge: list[str], neighbour: list[str], replaced: list[str]) -> bool:
    """Whether a suggestion spills over its range, so that a line would stand twice."""
    return edge == neighbour != replaced and any(c.isalnum() for c in "".join(edge))
