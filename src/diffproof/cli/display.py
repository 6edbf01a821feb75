"""Where reports and progress go: the report alone to standard output."""

import os
import shutil
import sys
from collections.abc import Sequence
from functools import wraps
from importlib import import_module
from typing import Any, TextIO

import click
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from diffproof.app.options import Options
from diffproof.cli.options import Command, choice, plain_option, stacked
from diffproof.core.errors import UsageError
from diffproof.core.gate import EXIT_CODES
from diffproof.core.redaction import redact, redact_all
from diffproof.core.review import Review
from diffproof.render import safe
from diffproof.render.progress import Progress

MAX_WIDTH = 110


class Display(Struct, frozen=True):
    output: str = "text"
    plain: bool = False
    verbose: bool = False
    advisory: bool = False

    def progress(self) -> Progress:
        return Progress(sys.stderr, live=self.fancy(sys.stderr), verbose=self.verbose)

    def fancy(self, stream: TextIO) -> bool:
        return stream.isatty() and not self.plain and os.environ.get("TERM") != "dumb"

    def colour(self) -> bool:
        forced = bool(os.environ.get("FORCE_COLOR")) and not self.plain
        return (forced or self.fancy(sys.stdout)) and not os.environ.get("NO_COLOR")

    def sparing(self, options: Options) -> Options:
        """The options, without work whose result this display would not show."""
        return replace(options, lists_impact=self.verbose or self.output != "text")

    def report(self, review: Review) -> int:
        """Prints a review and returns its exit code."""
        how: dict[str, dict[str, object]] = {
            "text": {"verbose": self.verbose, "colour": self.colour(), "width": width()},
            "markdown": {"verbose": self.verbose},
        }
        module = "json_report" if self.output == "json" else self.output
        text = import_module(f"diffproof.render.{module}").render(
            review, **how.get(self.output, {})
        )
        click.echo(text.rstrip("\n"), color=True)
        return 0 if self.advisory else EXIT_CODES[review.status]


def display_options(command: Command) -> Command:
    """Adds the flags that shape a report, and passes them to the command as `display`."""

    @wraps(command)
    def with_display(output: str, plain: bool, verbose: bool, advisory: bool, **rest: Any) -> Any:
        return command(display=Display(output, plain, verbose, advisory), **rest)

    forms = choice("text", "markdown", "json", "sarif")
    return stacked(
        click.option("--output", type=forms, default="text", help="The form of the report."),
        plain_option,
        click.option("--verbose", "-v", is_flag=True, help="Add what was dropped, and the impact."),
        click.option("--advisory", is_flag=True, help="Exit 0 whatever the status."),
    )(with_display)


def width() -> int:
    return min(shutil.get_terminal_size((100, 24)).columns, MAX_WIDTH)


def say(text: str, err: bool = False) -> None:
    """Print text that may hold anything from a repository, a server or a model."""
    click.echo(safe.terminal(redact(text)), err=err)


def say_json(value: object) -> None:
    click.echo(safe.json(msgspec.to_builtins(redact_all(value))), nl=False)


def say_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from diffproof.render.table import table

    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else 0
    click.echo(table(headings, redact_all([list(row) for row in rows]), room))


def confirm(question: str, yes: bool) -> bool:
    if yes:
        return True
    if not sys.stdin.isatty():
        raise UsageError(f"{question} There is no terminal to ask on.", "Add --yes to go ahead.")
    return click.confirm(safe.terminal(question), err=True)
