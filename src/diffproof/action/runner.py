"""Talking to the runner: its variables, outputs, the job summary, annotations and the log."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

import click

from diffproof.core.errors import UsageError
from diffproof.core.redaction import redact
from diffproof.github.checks import Annotation
from diffproof.render import safe

SUMMARY_LIMIT = 250_000  # Characters, of up to four bytes each; a step may write 1 MiB.
LEVELS = {"failure": "error", "warning": "warning", "notice": "notice"}


def variable(name: str, remedy: str = "Run this as a step of a GitHub workflow.") -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise UsageError(f"{name} is not set.", remedy)


def mask(secret: str) -> None:
    click.echo(f"::add-mask::{secret}")


def log(text: str) -> None:
    click.echo(safe.terminal(redact(text)))


def set_outputs(values: Mapping[str, object]) -> None:
    for name, value in values.items():
        if "\n" in str(value) or "\r" in str(value):
            end = secrets.token_hex(16)
            _append("GITHUB_OUTPUT", f"{name}<<{end}\n{value}\n{end}\n")
        else:
            _append("GITHUB_OUTPUT", f"{name}={value}\n")


def add_summary(text: str) -> None:
    _append("GITHUB_STEP_SUMMARY", redact(text).rstrip("\n") + "\n")


def announce(level: str, message: str, **properties: object) -> None:
    """A workflow command, which the runner shows on the run and on the diff."""
    listed = ",".join(
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    click.echo(f"::{f'{level} {listed}'.strip()}::{_escaped(message)}")


def annotate(note: Annotation) -> None:
    place = {"file": note.path, "line": note.start_line, "endLine": note.end_line}
    announce(LEVELS[note.annotation_level], note.message, **place, title=note.title)


def _escaped(text: str) -> str:
    return safe.terminal(redact(text)).replace("%", "%25").replace("\n", "%0A")


def _append(name: str, text: str) -> None:
    if path := os.environ.get(name):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
