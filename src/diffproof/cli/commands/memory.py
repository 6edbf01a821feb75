"""`diffproof memory`"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click
from msgspec.structs import asdict, replace

from diffproof.app.learning import memory_file
from diffproof.app.options import Options
from diffproof.cli.display import confirm, say, say_json, say_table
from diffproof.cli.options import choice, json_option, yes_option
from diffproof.core.errors import UsageError
from diffproof.core.wording import count
from diffproof.store.records import NOTE_TYPES, Note, NoteType, day_of
from diffproof.workspace.files import write_whole
from diffproof.workspace.repository import require_repository

if TYPE_CHECKING:
    from diffproof.app.learning.memory import Memory

BACKEND = "memory_backend"
# Free text may start with a dash.
TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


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
type_option = click.option("--type", "kind", type=choice(*NOTE_TYPES), help="Only this type.")
limit_option = click.option(
    "--limit",
    type=click.IntRange(1, 1_000_000),
    default=20,
    help="At most this many.  [default: 20]",
)


@click.group()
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
    about = os.path.relpath(path, require_repository(Path.cwd()).root) if path else None
    with _opened() as memory:
        note = memory.add(Note(text=" ".join(text), type=kind, path=about, topic=topic))
    replacing = f", in place of any earlier one on '{topic}'" if topic else ""
    _answer(output, _described(note), f"Added note {note.id}{replacing}.")


@command.command("list")
@type_option
@limit_option
@backend_option
@json_option
def list_(kind: str | None, limit: int, output: str) -> None:
    """List the newest notes."""
    with _opened() as memory:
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
    with _opened() as memory:
        _table(memory.search(" ".join(text), limit, kind), output, "No note matches.")


@command.command()
@click.argument("id_", metavar="ID")
@backend_option
@json_option
def show(id_: str, output: str) -> None:
    """Show a note whole."""
    with _opened() as memory:
        note = memory.get(id_)
    facts = {"Id": note.id, "Type": note.type, "File": note.path, "Topic": note.topic}
    facts |= {"Origin": note.origin, "Added": day_of(note.created), "State": _state(note)}
    lines = [f"{name:8}{value}" for name, value in facts.items() if value]
    _answer(output, _described(note), "\n".join([*lines, "", note.text]))


@command.command()
@backend_option
@json_option
def stats(output: str) -> None:
    """Count the notes."""
    with _opened() as memory:
        found = memory.stats()
    states = {name: n for name, n in asdict(found).items() if name not in ("total", "by_type")}
    lines = [f"  {name:14}{n:,}" for name, n in (found.by_type | states).items() if n]
    _answer(output, found, "\n".join([count(found.total, "note"), *lines]))


@command.command()
@click.argument("id_", metavar="ID")
@backend_option
@yes_option
def delete(id_: str, yes: bool) -> None:
    """Delete a note."""
    with _opened() as memory:
        note = memory.get(id_)
        _sure(f"Delete note {note.id}?", yes)
        memory.delete(note)
    say(f"Deleted note {note.id}.")


@command.command()
@backend_option
@yes_option
def clear(yes: bool) -> None:
    """Delete every note on the current memory branch."""
    with _opened() as memory:
        _sure(f"Delete {count(memory.stats().total, 'note')} of {memory.project.name}?", yes)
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
    with _opened("sqlite") as memory:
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
    with _opened() as memory:
        notes = memory.newest()[::-1]
    if file == "-":
        click.echo(memory_file.write(notes), nl=False)
        return
    if Path(file).is_file() and Path(file).stat().st_size:
        _sure(f"Overwrite {file}?", yes)
    write_whole(Path(file), memory_file.write(notes))
    say(f"Exported {count(len(notes), 'note')} to {file}.")


@command.command("import")
@click.argument("file", type=click.File("rb"))
@backend_option
def import_(file: BinaryIO) -> None:
    """Add the notes of an export. Those that are here already stay as they are."""
    notes = memory_file.read(file.read(memory_file.MAX_BYTES + 1))
    with _opened() as memory:
        added = memory.load(notes)
    say(f"Imported {count(added, 'note')}; {len(notes) - added:,} already here.")


@command.command()
@click.argument("name", required=False)
@click.option("--delete", "deleting", is_flag=True, help="Delete the branch and its notes.")
@json_option
@yes_option
def branch(name: str | None, deleting: bool, output: str, yes: bool) -> None:
    """Switch to a memory branch, which starts as a copy if it is new. Without NAME, list them."""
    from diffproof.store import versions

    if deleting:
        _sure(f"Delete memory branch '{_given(name)}' and its notes?", yes)
    with _versioned() as memory, memory.writing() as (db, shelf):
        if name is None:
            found = versions.branches(db, shelf)
            lines = (
                f"{'*' if b.current else ' '} {b.name} ({count(b.notes, 'note')})" for b in found
            )
            result, text = list(map(asdict, found)), "\n".join(lines)
        elif deleting:
            versions.delete_branch(db, shelf, name)
            result, text = [], f"Deleted memory branch '{name}'."
        else:
            new = versions.switch(db, shelf, name, time.time())
            result = [
                asdict(b) for b in versions.branches(db, replace(shelf, branch=name)) if b.current
            ]
            text = f"Switched to {'a new ' * new}memory branch '{name}'."
    _answer(output, result, text)


@command.command()
@click.argument("name", required=False)
@click.option("--delete", "deleting", is_flag=True, help="Delete the snapshot.")
@json_option
@yes_option
def snapshot(name: str | None, deleting: bool, output: str, yes: bool) -> None:
    """Save the notes as they are now, to roll back to. Without NAME, list the snapshots."""
    from diffproof.store import versions

    if deleting:
        _sure(f"Delete snapshot '{_given(name)}'?", yes)
    with _versioned() as memory, memory.writing() as (db, shelf):
        if name is None:
            found = versions.snapshots(db, shelf.repository)
            lines = (f"{s.name} ({count(s.notes, 'note')}, {day_of(s.created)})" for s in found)
            text = (
                "\n".join(lines) or "No snapshots. Take one with `diffproof memory snapshot NAME`."
            )
        elif deleting:
            versions.delete_snapshot(db, shelf.repository, name)
            found, text = [], f"Deleted snapshot '{name}'."
        else:
            found = [versions.snapshot(db, shelf, name, time.time())]
            text = f"Saved {count(found[0].notes, 'note')} as snapshot '{name}'."
    _answer(output, found, text)


@command.command()
@click.argument("name")
@json_option
def merge(name: str, output: str) -> None:
    """Add another memory branch's notes to the current one, keeping both sides of a conflict."""
    from diffproof.store import versions

    with _versioned() as memory, memory.writing() as (db, shelf):
        merged = versions.merge(db, shelf, name)
    lines = [f"Merged {count(merged.added, 'note')} from '{name}' into '{shelf.branch}'."]
    for pair in merged.contradictions:
        lines += ["", "Possible contradiction; both are kept until you delete one:"]
        lines += [f"  {note.id}  {note.text}" for note in pair]
    _answer(output, merged, "\n".join(lines))


@command.command()
@click.argument("name")
@yes_option
def rollback(name: str, yes: bool) -> None:
    """Put a snapshot's notes in place of those on the current memory branch."""
    from diffproof.store import versions

    with _versioned() as memory:
        with memory.reading() as (db, shelf):
            size = count(versions.find_snapshot(db, shelf.repository, name).notes, "note")
        _sure(f"Replace memory branch '{shelf.branch}' with the {size} of '{name}'?", yes)
        with memory.writing() as (db, shelf):
            undo = versions.rollback(db, shelf, name, time.time())
    say(f"Rolled back to '{name}'. To undo it, roll back to '{undo.name}'.")


@contextmanager
def _opened(backend: str | None = None) -> Iterator["Memory"]:
    from diffproof.app.learning.memory import open_memory

    backend = backend or click.get_current_context().meta.get(BACKEND)
    with open_memory(Path.cwd(), Options(flags={BACKEND: backend} if backend else {})) as memory:
        for notice in memory.notices:
            say(notice, err=True)
        yield memory


@contextmanager
def _versioned() -> Iterator["Memory"]:
    from diffproof.app.learning.memory import EngramMemory

    with _opened() as memory:
        if isinstance(memory, EngramMemory):
            raise UsageError("Engram has no branches or snapshots.", "Use `memory export`.")
        yield memory


def _given(name: str | None) -> str:
    if name is None:
        raise UsageError("--delete needs a name.", "Run the command alone to list the names.")
    return name


def _sure(question: str, yes: bool) -> None:
    if not confirm(question, yes):
        raise click.Abort


def _answer(output: str, value: object, text: str) -> None:
    if output == "json":
        say_json(value)
    else:
        say(text)


def _described(note: Note) -> dict[str, object]:
    return asdict(note) | {"strength": round(note.strength(time.time()), 2)}


def _state(note: Note) -> str:
    states = [f"{note.strength(time.time()):.0%}", "held" * note.held]
    return ", ".join(
        filter(None, [*states, note.contradicts and f"contradicts {note.contradicts}"])
    )


def _table(notes: Sequence[Note], output: str, otherwise: str) -> None:
    if output == "json" or not notes:
        _answer(output, list(map(_described, notes)), otherwise)
    else:
        rows = [(note.id, note.type, _state(note), " ".join(note.text.split())) for note in notes]
        say_table(("Id", "Type", "Strength", "Note"), rows)
