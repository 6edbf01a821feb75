"""`diffproof index`: bring a repository's code index up to date."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from diffproof import __version__
from diffproof.app.index.code_search import Hit, Index, places
from diffproof.app.index.review_search import marker
from diffproof.app.learning.naming import project_of
from diffproof.app.options import Options
from diffproof.app.setup import configuration
from diffproof.core.change import Target
from diffproof.core.errors import BudgetError, ModelError, UsageError
from diffproof.core.redaction import redact
from diffproof.llm.embeddings import Embedder
from diffproof.store import code, code_search, repositories
from diffproof.store.access import Store
from diffproof.store.code import Place, Version
from diffproof.store.records import digest
from diffproof.workspace.exclusions import SOURCE, Exclusions
from diffproof.workspace.files import write_whole
from diffproof.workspace.opening import open_workspace
from diffproof.workspace.syntax import extension
from diffproof.workspace.tree import Tree

T = TypeVar("T")
# A stage, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]
# Each batch is a transaction: an interrupted run keeps its work, and no review waits for long.
FILES_AT_ONCE, TEXTS_AT_ONCE = 50, 32


class Indexed(Struct, frozen=True, kw_only=True):
    read: int  # Files that were new or had changed.
    removed: int
    passages: int  # In the whole index.
    embedded: int  # Those of them that `model` has embedded.
    model: str | None
    problem: str | None = None  # Why some have no embedding. Their words can still be searched.


def unwatched(stage: str, done: int, total: int) -> None:
    """The listener for callers that show no progress."""


def index(
    folder: Path, options: Options, progress: Progress = unwatched, revision: str | None = None
) -> Indexed:
    """Index the work tree, or a commit under that commit's own policy."""
    with open_index(folder, options, revision) as opened:
        return _update(opened, progress)


def search(
    folder: Path,
    options: Options,
    query: str,
    limit: int = 10,
    progress: Progress = unwatched,
    revision: str | None = None,
) -> tuple[list[Hit], Indexed]:
    """Bring the index up to date, then give the best passages and the state of the index."""
    if not query.strip():
        raise UsageError("There is nothing to search for.", "Give a name or a description.")
    with open_index(folder, options, revision) as opened:
        state = _update(opened, progress)
        try:
            return opened.search(query, limit, None if state.problem else opened.model), state
        except BudgetError as error:
            return opened.search(query, limit, None), replace(state, problem=str(error))


def clear(folder: Path, options: Options) -> None:
    with open_index(folder, options) as opened, opened.store.writing() as db:
        code.remove(db, opened.project.key)
        marker(opened.store, opened.project).unlink(missing_ok=True)


@contextmanager
def open_index(folder: Path, options: Options, revision: str | None = None) -> Iterator[Index]:
    target = Target(kind="snapshot")
    if revision:
        target = Target(kind="span", base=revision, head=revision, untrusted=True)
    with ExitStack() as stack:
        workspace = stack.enter_context(open_workspace(folder, target))
        settings = configuration.load(workspace.policy, workspace.repository, options).settings
        yield Index(
            store=options.store or stack.enter_context(closing(Store.local())),
            project=project_of(workspace.repository, options),
            workspace=workspace,
            excluded=Exclusions(workspace, settings.ignore).reason,
            settings=settings,
            options=options,
        )


def _update(opened: Index, progress: Progress) -> Indexed:
    model, problem = opened.model, None
    read, removed = _update_words(opened, progress)
    try:
        if model:
            _update_embeddings(opened, model, progress)
    except ModelError as error:
        problem = str(error)
    with opened.store.reading() as db:
        counts = code.counts(db, opened.project.key)
    return Indexed(
        read=read,
        removed=removed,
        passages=sum(counts.values()),
        embedded=counts.get(model.name, 0) if model else 0,
        model=model.name if model else None,
        problem=problem,
    )


def _update_words(opened: Index, progress: Progress) -> tuple[int, int]:
    store, key, workspace = opened.store, opened.project.key, opened.workspace
    attributes = workspace.policy.text(".gitattributes")
    policy = digest(repr((__version__, opened.settings.ignore, attributes)))
    wanted = {
        path: Version(entry.oid, policy)
        for path, entry in workspace.head.files.items()
        if extension(path) in SOURCE
    }
    with store.reading() as db:
        known = code.versions(db, key)
    gone = sorted(known.keys() - wanted.keys())
    due = [path for path in wanted if known.get(path) != wanted[path] and redact(path) == path]
    for paths in _batches(gone, FILES_AT_ONCE):
        with store.writing() as db:
            repositories.register(db, opened.project)
            code.remove(db, key, paths)
    for paths in _batches(due, FILES_AT_ONCE, progress, "Indexing"):
        tree = _forgetful(workspace.head)
        found = {
            place: code.terms(place, text)
            for path in paths
            if not opened.excluded(path)
            for place, text in places(tree, path).items()
        }
        with store.writing() as db:
            repositories.register(db, opened.project)
            code.put(db, key, {path: wanted[path] for path in paths}, found)
    store.subfolder()
    write_whole(marker(store, opened.project), b"")
    return len(due), len(gone)


def _update_embeddings(opened: Index, model: Embedder, progress: Progress) -> None:
    store, key, head = opened.store, opened.project.key, opened.workspace.head
    with store.reading() as db:
        waiting = code.unembedded(db, key, model.name)
    # Another worktree may be indexing its own files just now.
    due = [p for p, blob in waiting if p.path in head.files and head.files[p.path].oid == blob]
    progress("Fetching the model", 0, 1)
    model.fetch()
    if due:
        with store.writing() as db:
            code_search.enable_pgvector(db)
    for some in _batches(due, TEXTS_AT_ONCE, progress, "Embedding"):
        embeddings = model.embed([_embedded_text(head, place) for place in some])
        with store.writing() as db:
            repositories.register(db, opened.project)
            code.embed(db, key, model.name, dict(zip(some, embeddings, strict=True)))


def _embedded_text(tree: Tree, place: Place) -> str:
    lines = tree.excerpt(place.path, place.line, place.end_line).lines
    return "\n".join([f"{place.symbol} in {Path(place.path).stem}", *lines])


def _forgetful(tree: Tree) -> Tree:
    """The same revision. A tree keeps all that it has parsed, which for every file is too much."""
    fresh = Tree(tree.scratch, tree.oid)
    fresh.files = tree.files
    return fresh


def _batches(
    items: Sequence[T], size: int, progress: Progress = unwatched, stage: str = ""
) -> Iterator[Sequence[T]]:
    for start in range(0, len(items), size):
        progress(stage, start, len(items))
        yield items[start : start + size]
    if items:
        progress(stage, len(items), len(items))
