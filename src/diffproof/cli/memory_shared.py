"""What the subcommands of `diffproof memory` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from diffproof.app.options import Options
from diffproof.cli.display import confirm, say, say_json
from diffproof.cli.options import choice

if TYPE_CHECKING:
    from diffproof.app.learning.memory import Memory

BACKEND = "memory_backend"


def _choose_backend(ctx: click.Context, param: click.Parameter, name: str | None) -> None:
    if name:
        ctx.meta[BACKEND] = name


backend_option = click.option(
    "--memory-backend",
    type=choice("sqlite", "engram"),
    expose_value=False,
    callback=_choose_backend,
    help="Where notes are kept.",
)


@contextmanager
def opened(backend: str | None = None) -> Iterator["Memory"]:
    from diffproof.app.learning.memory import open_memory

    backend = backend or click.get_current_context().meta.get(BACKEND)
    with open_memory(Path.cwd(), Options(flags={BACKEND: backend} if backend else {})) as memory:
        for notice in memory.notices:
            say(notice, err=True)
        yield memory


def sure(question: str, yes: bool) -> None:
    if not confirm(question, yes):
        raise click.Abort


def answer(output: str, value: object, text: str) -> None:
    if output == "json":
        say_json(value)
    else:
        say(text)
