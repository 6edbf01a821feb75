"""The code index as a review uses it. Without an index, nothing is loaded or opened."""

from collections.abc import Callable
from pathlib import Path

from diffproof.app.reviewing.request import Request
from diffproof.core.errors import DiffproofError
from diffproof.core.events import Event
from diffproof.core.finding import Excerpt
from diffproof.store import hints
from diffproof.store.access import Store, StoreError
from diffproof.store.records import Project


def marker(store: Store, project: Project) -> Path:
    """A file that is there when the repository has been indexed from this machine."""
    return store.folder / hints.FOLDER / project.key / "indexed"


def searcher(request: Request) -> Callable[[str, int], list[Excerpt]] | None:
    """A search that neither downloads, pays nor fails."""
    # An evaluation must not depend on whether its clone happens to have been indexed.
    if request.mode == "quick" or request.options.interface == "eval" or not _indexed(request):
        return None
    from diffproof.app.index.code_search import Index

    recorder, options = request.recorder, request.options
    index = Index(
        recorder.store,
        recorder.project,
        request.workspace,
        request.exclusions.reason,
        request.settings,
        options,
    )

    def search(query: str, limit: int) -> list[Excerpt]:
        for by_meaning in (True, False):
            try:
                model = index.model if by_meaning else None
                # What a provider charges for an embedding would be outside the review's budget.
                hits = index.search(query, limit, model if model and model.free else None)
                return [hit.excerpt for hit in hits]
            except DiffproofError as error:
                request.emit(Event("note", "code search", error.problem))
        return []

    return search


def _indexed(request: Request) -> bool:
    store, project = request.recorder.store, request.recorder.project
    # Other machines may write to a named database, and a server moves an index to a new name.
    if not (store.url or request.options.store):
        return marker(store, project).exists()
    from diffproof.store import code

    try:
        with store.reading() as db:
            return code.exists(db, project.key)
    except StoreError:
        return False
