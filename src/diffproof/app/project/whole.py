"""The work tree as a change that adds every file."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from diffproof.app.options import Options
from diffproof.app.reviewing.preparing import prepare
from diffproof.app.reviewing.request import Request
from diffproof.core.change import FileChange, Target
from diffproof.core.events import Emit, Event
from diffproof.core.limits import MAX_CHANGED_FILES
from diffproof.core.review import Analysis
from diffproof.workspace.diff import changed_files
from diffproof.workspace.exclusions import SOURCE
from diffproof.workspace.opening import Workspace
from diffproof.workspace.repository import Repository
from diffproof.workspace.tree import Tree

CODE = SOURCE - {"html", "css", "scss", "yml", "yaml", "toml", "json"}
RECENT_COMMITS = 500
History = defaultdict[str, list[str]]  # For each file, the author of each recent commit to it.
# Telling in new code. In code that has been running, the path that it fears is seldom possible.
DOUBTFUL = {"ty/possibly-unresolved-reference"}


@contextmanager
def whole_tree(folder: Path, path: str | None, options: Options, emit: Emit) -> Iterator[Request]:
    """`path` narrows the files that are checked; the rest are still there to be imported."""
    emit(Event("started", "reading the files"))
    target = Target(kind="snapshot", paths=(path,) if path else ())
    with prepare(folder, target, options, emit) as request:
        workspace = request.workspace
        added = _added(workspace, scope_of(request, folder))
        files = {file.path: file for file in (*added, *workspace.change.files)}
        change = replace(workspace.change, files=tuple(files.values()))
        nothing = Tree(workspace.scratch, workspace.scratch.empty_tree)
        whole = request.about(replace(workspace, base=nothing, change=change))
        emit(Event("finished", "reading the files"))
        yield whole


def regraded(analysis: Analysis) -> Analysis:
    findings = (replace(f, severity="low") if f.rule in DOUBTFUL else f for f in analysis.findings)
    return replace(analysis, findings=tuple(findings))


def scope_of(request: Request, folder: Path) -> Path:
    """The file or folder under review, from the root of the repository."""
    repository = request.workspace.repository
    if not (repository and request.target.paths):
        return Path()
    return Path(os.path.relpath((folder / request.target.paths[0]).resolve(), repository.root))


def recent_history(repository: Repository | None) -> History:
    options = ["-z", "--name-only", "--format=%x01%aN", "--no-merges", "--no-renames"]
    argv = ["-c", "log.showSignature=false", "log", f"-{RECENT_COMMITS}", *options]
    log = repository.attempt(*argv).stdout if repository else b""
    history: History = defaultdict(list)
    for commit in log.decode(errors="backslashreplace").split("\x01"):
        author, _, paths = commit.partition("\0\n")
        for path in filter(None, paths.split("\0")):
            history[path].append(author)
    return history


def only(request: Request, files: Sequence[FileChange]) -> Request:
    change = replace(request.workspace.change, files=tuple(files))
    return request.about(replace(request.workspace, change=change))


def _added(workspace: Workspace, scope: Path) -> Iterator[FileChange]:
    """In batches, since the limit on the files of a change is no limit on those of a project."""
    scratch, prefix = workspace.scratch, "".join(f"{part}/" for part in scope.parts)
    entries = [row for row in workspace.head.files.items() if f"{row[0]}/".startswith(prefix)]
    for start in range(0, len(entries), MAX_CHANGED_FILES):
        batch = scratch.graft(scratch.empty_tree, entries[start : start + MAX_CHANGED_FILES])
        yield from changed_files(scratch, scratch.empty_tree, batch)
