"""`diffproof memory`"""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import click
from msgspec.structs import asdict

from diffproof.app.learning import memory_file
from diffproof.cli import memory_versions
from diffproof.cli.display import say, say_table
from diffproof.cli.memory_shared import answer, backend_option, opened, sure
from diffproof.cli.options import choice, json_option, yes_option
from diffproof.core.errors import UsageError
from diffproof.core.wording import count
from diffproof.store.records import NOTE_TYPES, Note, NoteType, day_of
from diffproof.workspace.files import write_whole
from diffproof.workspace.repository import require_repository

# Free text may start with a dash.
TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


type_option = click.option("--type", "kind", type=choice(*NOTE_TYPES), help="Only this type.")
limit_option = click.option(
    "--limit",
    type=click.IntRange(1, 1_000_000),
    metavar="N",
    default=20,
    help="At most this many.  [default: 20]",
)


@click.group(commands=memory_versions.COMMANDS)
@backend_option
def command() -> None:
    """Keep notes on this repository. Reviews recall the ones that bear on a change."""


@command.command(context_settings=TEXT)
@click.argument("text", nargs=-1, required=True)
@click.option("--type", "kind", type=choice(*NOTE_TYPES), default="learning", show_default=True)
@click.option("--path", type=click.Path(), help="The file or folder that it is about.")
@click.option("--topic", help="Replace the earlier note on this topic.")
@backend_option
@json_option
def add(
    text: tuple[str, ...], kind: NoteType, path: str | None, topic: str | None, output: str
) -> None:
    """Add a note."""
    from diffproof.app.learning.memory import path_within

    about = path_within(require_repository(Path.cwd()).root, Path(path)) if path else None
    with opened() as memory:
        note = memory.add(Note(text=" ".join(text), type=kind, path=about, topic=topic))
    replacing = f", in place of any earlier one on '{topic}'" if topic else ""
    answer(output, _described(note), f"Added note {note.id}{replacing}.")


@command.command("list")
@type_option
@limit_option
@backend_option
@json_option
def list_(kind: str | None, limit: int, output: str) -> None:
    """List the newest notes."""
    with opened() as memory:
        found = memory.newest(limit + 1, kind)
    _table(found[:limit], output, "No notes yet. Add one with `diffproof memory add TEXT`.")
    if len(found) > limit:
        say("There are more; raise --limit to see them.", err=True)


@command.command(context_settings=TEXT)
@click.argument("text", nargs=-1, required=True)
@type_option
@limit_option
@backend_option
@json_option
def search(text: tuple[str, ...], kind: str | None, limit: int, output: str) -> None:
    """Find the notes that have any of some words."""
    with opened() as memory:
        _table(memory.search(" ".join(text), limit, kind), output, "No note matches.")


@command.command()
@click.argument("id_", metavar="ID")
@backend_option
@json_option
def show(id_: str, output: str) -> None:
    """Show a note whole."""
    with opened() as memory:
        note = memory.get(id_)
    facts = {"Id": note.id, "Type": note.type, "File": note.path, "Topic": note.topic}
    facts |= {"Origin": note.origin, "Added": day_of(note.created), "State": _state(note)}
    lines = [f"{name:8}{value}" for name, value in facts.items() if value]
    answer(output, _described(note), "\n".join([*lines, "", note.text]))


@command.command()
@backend_option
@json_option
def stats(output: str) -> None:
    """Count the notes."""
    with opened() as memory:
        found = memory.stats()
    states = {name: n for name, n in asdict(found).items() if name not in ("total", "by_type")}
    lines = [f"  {name:14}{n:,}" for name, n in (found.by_type | states).items() if n]
    answer(output, found, "\n".join([count(found.total, "note"), *lines]))


@command.command()
@click.argument("id_", metavar="ID")
@backend_option
@yes_option
def delete(id_: str, yes: bool) -> None:
    """Delete a note."""
    with opened() as memory:
        note = memory.get(id_)
        sure(f"Delete note {note.id}?", yes)
        memory.delete(note)
    say(f"Deleted note {note.id}.")


@command.command()
@backend_option
@yes_option
def clear(yes: bool) -> None:
    """Delete every note on the current memory branch."""
    with opened() as memory:
        sure(f"Delete {count(memory.stats().total, 'note')} of {memory.project.name}?", yes)
        say(f"Deleted {count(memory.clear(), 'note')}.")


@command.command()
@click.argument("id_", metavar="[ID]", required=False)
@click.option(
    "--pr",
    type=click.IntRange(1),
    metavar="NUMBER",
    help="Accept all the notes of this pull request.",
)
def accept(id_: str | None, pr: int | None) -> None:
    """Let reviews recall a note that came from an outside change."""
    if (id_ is None) == (pr is None):
        raise UsageError("Name one note or one pull request.", "Give ID or --pr NUMBER.")
    with opened("sqlite") as memory:
        if pr:
            say(f"Accepted {count(memory.merged(pr), 'note')}.")
        else:
            memory.accept(note := memory.get(id_ or ""))
            say(f"Accepted note {note.id}.")


@command.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True), default="-")
@backend_option
@yes_option
def export(file: str, yes: bool) -> None:
    """Write every note as JSON, to FILE or to standard output."""
    with opened() as memory:
        notes = memory.newest()[::-1]
    if file == "-":
        click.echo(memory_file.write(notes), nl=False)
        return
    if Path(file).is_file() and Path(file).stat().st_size:
        sure(f"Overwrite {file}?", yes)
    write_whole(Path(file), memory_file.write(notes))
    say(f"Exported {count(len(notes), 'note')} to {file}.")


@command.command("import")
@click.argument("file", type=click.File("rb"))
@backend_option
def import_(file: BinaryIO) -> None:
    """Add the notes of an export. Those that are here already stay as they are."""
    notes = memory_file.read(file.read(memory_file.MAX_BYTES + 1))
    with opened() as memory:
        added = memory.load(notes)
    say(f"Imported {count(added, 'note')}; {len(notes) - added:,} already here.")


def _described(note: Note) -> dict[str, object]:
    return asdict(note) | {"strength": round(note.strength(time.time()), 2)}


def _state(note: Note) -> str:
    states = [f"{note.strength(time.time()):.0%}", "held" * note.held]
    return ", ".join(
        filter(None, [*states, note.contradicts and f"contradicts {note.contradicts}"])
    )


def _table(notes: Sequence[Note], output: str, otherwise: str) -> None:
    if output == "json" or not notes:
        answer(output, list(map(_described, notes)), otherwise)
    else:
        rows = [(note.id, note.type, _state(note), " ".join(note.text.split())) for note in notes]
        say_table(("Id", "Type", "Strength", "Note"), rows)
