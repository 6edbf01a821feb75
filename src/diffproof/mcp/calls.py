"""What each tool does."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from diffproof.app.options import QUICK, Options
from diffproof.app.review import review
from diffproof.app.reviewing.preparing import prepare
from diffproof.app.setup.configuration import load_here
from diffproof.core.change import Target
from diffproof.core.errors import UsageError
from diffproof.core.events import Emit
from diffproof.mcp import results, tools
from diffproof.store.records import Note
from diffproof.workspace.repository import find_repository

if TYPE_CHECKING:
    from diffproof.app.learning.memory import Memory


def call(
    given: tools.Arguments, folders: Sequence[Path], options: Options, emit: Emit
) -> results.Result:
    """`folders` are those that the client has open."""
    folder = _repository(given, folders)
    match given:
        case tools.ReviewChanges():
            return results.of_review(review(folder, _target(given), options, emit))
        case tools.ReviewDiff():
            if not given.diff.strip():
                raise UsageError("`diff` is empty.", "For edits on disk, use review_changes.")
            patch = Target(kind="patch", patch=given.diff.encode())
            return results.of_review(review(folder, patch, options, emit))
        case tools.ReviewPullRequest():
            from diffproof.app.pulls.pull_request import review_pull_request

            reference = str(given.pull_request)
            return results.of_review(review_pull_request(folder, reference, options, emit))
        case tools.Impact():
            return _impact(given, folder, options)
        case tools.SearchMemory():
            with _memory(folder, options) as memory:
                found = map(results.of_note, memory.search(given.query, given.limit))
                return results.Notes(notes=tuple(found), notices=tuple(memory.notices))
    assert isinstance(given, tools.Remember)
    from diffproof.app.learning.memory import path_within

    about = path_within(folder, folder / given.path) if given.path else None
    note = Note(text=given.text, type=given.type, path=about, origin="added by an agent")
    with _memory(folder, options) as memory:
        return results.Kept(id=memory.add(note).id, notices=tuple(memory.notices))


def _repository(given: tools.Arguments, folders: Sequence[Path]) -> Path:
    """The root of the one repository that is meant."""
    listed = ", ".join(map(str, folders))
    if given.folder:
        named = (folders[0] / given.folder).resolve()
        # Unlike Path's, this `isdir` takes a name that is too long.
        if not os.path.isdir(named) or not any(map(named.is_relative_to, folders)):  # noqa: PTH112
            raise UsageError(f"'{given.folder}' is not an open folder.", f"Name one in {listed}.")
        folders = [named]
    elif any(map(Path.cwd().is_relative_to, folders)) and (here := find_repository(Path.cwd())):
        return here.root
    roots = sorted({found.root for found in map(find_repository, folders) if found})
    if len(roots) > 1:
        raise UsageError("Several repositories are open.", f"Set `folder` to one of {listed}.")
    if not roots and not isinstance(given, tools.ReviewDiff | tools.ReviewPullRequest):
        raise UsageError(
            f"There is no git repository at {given.folder or listed}.",
            "Set `folder` to one below it, or start the server as `diffproof mcp FOLDER`.",
        )
    return (roots or folders)[0]


def _target(given: tools.OfChange) -> Target:
    if given.staged and given.base:
        raise UsageError("`staged` and `base` name different changes.", "Give one of them.")
    if given.base:
        return Target(kind="range", base=given.base, paths=given.paths)
    return Target(kind="staged" if given.staged else "worktree", paths=given.paths)


def _impact(given: tools.Impact, folder: Path, options: Options) -> results.Affected:
    symbol = given.symbol.strip()
    if symbol and (given.staged or given.base or given.paths):
        raise UsageError(
            "A symbol is sought in the whole work tree.", "Leave out `staged`, `base` and `paths`."
        )
    target = Target(kind="snapshot") if symbol else _target(given)
    with prepare(folder, target, replace(options, flags=options.flags | QUICK)) as request:
        if symbol:
            found = request.survey.references(symbol, given.max_tokens)
            return results.of_impact(found, "Nothing in the work tree has that name.")
        change = request.workspace.change
        found = request.survey.impact([file.path for file in change.files], given.max_tokens)
        # The agent has just written the changed code, and need not be shown around it.
        others = tuple(shown for shown in found.context if shown.relation != "enclosing")
        nothing = f"Found nothing that is affected by {change.title}."
        return results.of_impact(replace(found, context=others), nothing)


@contextmanager
def _memory(folder: Path, options: Options) -> Iterator["Memory"]:
    from diffproof.app.learning.memory import open_memory

    if not load_here(folder, options).settings.memory:
        raise UsageError("Project memory is turned off.", "The user can set `memory` to true.")
    with open_memory(folder, options) as memory:
        yield memory
