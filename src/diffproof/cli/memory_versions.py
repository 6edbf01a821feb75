"""The subcommands of `diffproof memory` for branches and snapshots."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from diffproof.cli.display import say
from diffproof.cli.memory_shared import answer, opened, sure
from diffproof.cli.options import json_option, yes_option
from diffproof.core.errors import UsageError
from diffproof.core.wording import count
from diffproof.store.records import day_of

if TYPE_CHECKING:
    from diffproof.app.learning.memory import Memory

NO_SNAPSHOTS = "No snapshots. Take one with `diffproof memory snapshot NAME`."


@click.command()
@click.argument("name", required=False)
@click.option("--delete", "deleting", is_flag=True, help="Delete the branch and its notes.")
@json_option
@yes_option
def branch(name: str | None, deleting: bool, output: str, yes: bool) -> None:
    """Switch to a memory branch, which starts as a copy if it is new. Without NAME, list them."""
    from diffproof.store import versions

    if deleting:
        sure(f"Delete memory branch '{_given(name)}' and its notes?", yes)
    with _versioned() as memory, memory.writing() as (db, shelf):
        if name is None:
            found = versions.branches(db, shelf)
            text = "\n".join(
                f"{' *'[b.current]} {b.name} ({count(b.notes, 'note')})" for b in found
            )
        elif deleting:
            versions.delete_branch(db, shelf, name)
            found, text = [], f"Deleted memory branch '{name}'."
        else:
            current, new = versions.switch(db, shelf, name, time.time())
            found, text = [current], f"Switched to {'a new ' * new}memory branch '{name}'."
    answer(output, found, text)


@click.command()
@click.argument("name", required=False)
@click.option("--delete", "deleting", is_flag=True, help="Delete the snapshot.")
@json_option
@yes_option
def snapshot(name: str | None, deleting: bool, output: str, yes: bool) -> None:
    """Save the notes as they are now, to roll back to. Without NAME, list the snapshots."""
    from diffproof.store import versions

    if deleting:
        sure(f"Delete snapshot '{_given(name)}'?", yes)
    with _versioned() as memory, memory.writing() as (db, shelf):
        if name is None:
            found = versions.snapshots(db, shelf.repository)
            lines = (f"{s.name} ({count(s.notes, 'note')}, {day_of(s.created)})" for s in found)
            text = "\n".join(lines) or NO_SNAPSHOTS
        elif deleting:
            versions.delete_snapshot(db, shelf.repository, name)
            found, text = [], f"Deleted snapshot '{name}'."
        else:
            found = [versions.snapshot(db, shelf, name, time.time())]
            text = f"Saved {count(found[0].notes, 'note')} as snapshot '{name}'."
    answer(output, found, text)


@click.command()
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
    answer(output, merged, "\n".join(lines))


@click.command()
@click.argument("name")
@yes_option
def rollback(name: str, yes: bool) -> None:
    """Put a snapshot's notes in place of those on the current memory branch."""
    from diffproof.store import versions

    with _versioned() as memory:
        with memory.reading() as (db, shelf):
            size = count(versions.find_snapshot(db, shelf.repository, name).notes, "note")
        sure(f"Replace memory branch '{shelf.branch}' with the {size} of '{name}'?", yes)
        with memory.writing() as (db, shelf):
            undo = versions.rollback(db, shelf, name, time.time())
    say(f"Rolled back to '{name}'. To undo it, roll back to '{undo.name}'.")


COMMANDS = [branch, snapshot, merge, rollback]


@contextmanager
def _versioned() -> Iterator["Memory"]:
    from diffproof.app.learning.memory import EngramMemory

    with opened() as memory:
        if isinstance(memory, EngramMemory):
            raise UsageError(
                "Engram has no branches or snapshots.", "Use `diffproof memory export`."
            )
        yield memory


def _given(name: str | None) -> str:
    if name is None:
        raise UsageError("--delete needs a name.", "Run the command alone to list the names.")
    return name
