"""`diffproof index`"""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from diffproof.app.options import Options
from diffproof.cli.display import Display, say, say_json
from diffproof.cli.options import json_option, plain_option
from diffproof.core.errors import UsageError
from diffproof.core.gate import EXIT_CODES
from diffproof.core.wording import count
from diffproof.render import safe
from diffproof.render.progress import Bar

if TYPE_CHECKING:
    from diffproof.app.index.code_search import Hit
    from diffproof.app.index.indexing import Indexed

PREVIEW_LINES = 4


@click.command()
@click.option("--search", "-s", "query", metavar="TEXT", help="Then find code by TEXT.")
@click.option(
    "--limit",
    type=click.IntRange(1, 1000),
    metavar="N",
    default=10,
    help="At most this many.  [default: 10]",
)
@click.option("--rev", metavar="REV", help="Index a commit in place of the work tree.")
@click.option("--clear", is_flag=True, help="Delete this repository's index.")
@plain_option
@json_option
def command(
    query: str | None, limit: int, rev: str | None, clear: bool, plain: bool, output: str
) -> int:
    """Index this repository's code by symbol, for reviews and for you to search.

    Only files that changed since the last run are read. Search is by words; with the `semantic`
    extra it is also by meaning, and the first run downloads a small model. Exits 3 if the words
    were indexed but the embeddings could not be made.
    """
    from diffproof.app.index import indexing

    folder, options = Path.cwd(), Options()
    if clear:
        if query is not None or rev:
            raise UsageError("--clear goes alone.", "Leave out --search and --rev.")
        indexing.clear(folder, options)
        say_json({"cleared": True}) if output == "json" else say("Deleted the index.")
        return 0
    with _Bars(Display(plain=plain).fancy(sys.stderr)) as bars:
        if query is None:
            hits, state = None, indexing.index(folder, options, bars.show, rev)
        else:
            hits, state = indexing.search(folder, options, query, limit, bars.show, rev)
    if output == "json":
        say_json(state if hits is None else hits)
    elif hits is None:
        say(_summary(state))
    else:
        say("\n\n".join(map(_preview, hits)) or "No code matches.")
    if state.problem:
        say(f"Search is by words only. {state.problem}", err=True)
    return EXIT_CODES["incomplete"] if state.problem else 0


class _Bars(ExitStack):
    """One bar after another, a stage each."""

    def __init__(self, live: bool) -> None:
        super().__init__()
        self._live, self._stage, self._done = live, "", 0

    def show(self, stage: str, done: int, total: int) -> None:
        if stage != self._stage:
            self.close()
            self._bar = self.enter_context(Bar(sys.stderr, self._live, stage, total))
            self._stage, self._done = stage, 0
        self._bar.advance(by=done - self._done)
        self._done = done


def _summary(state: "Indexed") -> str:
    removed = f", removed {state.removed:,}" if state.removed else ""
    embedded = f", {state.embedded:,} embedded by {state.model}" if state.model else ""
    held = count(state.passages, "passage")
    return f"Read {count(state.read, 'file')}{removed}. The index has {held}{embedded}."


def _preview(hit: "Hit") -> str:
    excerpt = hit.excerpt
    heading = safe.line(f"{excerpt.path}:{excerpt.start}-{excerpt.end} {hit.symbol}").rstrip()
    lines = [line for line in excerpt.lines if line.strip()][:PREVIEW_LINES]
    return "\n".join([heading, *(f"    {line}" for line in lines)])
