"""Search the code index. It only points: what is shown is read from the revision at hand."""

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import islice

from msgspec import Struct

from diffproof.app.options import Options
from diffproof.core.finding import Excerpt
from diffproof.core.limits import MAX_SOURCE_BYTES
from diffproof.core.redaction import redact
from diffproof.core.settings import Settings
from diffproof.impact.passages import passages
from diffproof.llm.embeddings import Embedder, embedder
from diffproof.store import code, code_search
from diffproof.store.access import Store
from diffproof.store.code import Place
from diffproof.store.records import Project, digest
from diffproof.store.words import MAX_QUERY
from diffproof.workspace.opening import Workspace
from diffproof.workspace.tree import Tree

SPARE = 100  # Candidates beyond the limit, since some are stale and two rankings are blended.
WORDS_WEIGHT = 0.5  # Against a cosine.


class Hit(Struct, frozen=True):
    symbol: str
    score: float
    excerpt: Excerpt


class Index:
    """A repository's index, seen from a workspace's head. Safe to search from several threads."""

    def __init__(
        self,
        store: Store,
        project: Project,
        workspace: Workspace,
        excluded: Callable[[str], str | None],
        settings: Settings,
        options: Options,
    ) -> None:
        self.store, self.project, self.workspace = store, project, workspace
        self.excluded, self.settings = excluded, settings
        self._options = options

    @cached_property
    def model(self) -> Embedder | None:
        return embedder(self.settings, self._options.keys, self._options.ledger)

    def search(self, query: str, limit: int, model: Embedder | None) -> list[Hit]:
        """By words, and also by meaning if `model` is the one that embedded the index."""
        key, most = self.project.key, min(limit, 1000) + SPARE
        query = redact(query.encode(errors="replace").decode()[: 10 * MAX_QUERY])[:MAX_QUERY]
        with self.store.reading() as db:
            scores = code_search.by_words(db, key, query, most)
            embedded = code.counts(db, key)
        if model and model.name in embedded and query.strip():
            [embedding] = model.embed([query])
            with self.store.reading() as db:
                near = code_search.by_meaning(db, key, model.name, embedding, most)
            scores = _blend(scores, near)
        with self.store.reading() as db:
            versions = code.versions(db, key, sorted({place.path for place in scores}))
        blobs = {path: version.blob for path, version in versions.items()}
        ranked = sorted(scores, key=lambda place: (-scores[place], place))
        current = (
            Hit(now.symbol, round(scores[place], 3), self._excerpt(now))
            for place in ranked
            if (now := self._at_head(place, blobs.get(place.path)))
        )
        return list(islice(current, limit))

    def _at_head(self, place: Place, blob: str | None) -> Place | None:
        """Where a passage is now, unless it has changed, gone or become excluded."""
        head = self.workspace.head
        if place.path not in head.files or self.excluded(place.path):
            return None
        if head.files[place.path].oid == blob:
            return place
        return next((now for now in places(head, place.path) if now.digest == place.digest), None)

    def _excerpt(self, place: Place) -> Excerpt:
        return self.workspace.head.excerpt(place.path, place.line, place.end_line)


def places(tree: Tree, path: str) -> dict[Place, str]:
    """The passages of a file, each with its redacted text."""
    if len(tree.text(path) or "") > MAX_SOURCE_BYTES:
        return {}
    found = {}
    for symbol, line, end_line in passages(tree, path):
        text = "\n".join(tree.excerpt(path, line, end_line).lines)
        found[Place(path, line, end_line, symbol, digest(f"{symbol}\n{text}"))] = text
    return found


def _blend(words: Mapping[Place, float], near: Mapping[Place, float]) -> dict[Place, float]:
    """A passage that is missing from the nearest is taken to be as near as the last of them."""
    last = min(near.values(), default=0)
    return {p: near.get(p, last) + WORDS_WEIGHT * words.get(p, 0) for p in {*words, *near}}
