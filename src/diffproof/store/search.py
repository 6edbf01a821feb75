"""Find notes: by FTS5 on SQLite, by tsvector on PostgreSQL."""

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, select, text

from diffproof.store import words
from diffproof.store.notes import FIELDS, N, Shelf, as_note
from diffproof.store.records import DAY, GONE_DAYS, Note

PER_CUE = 15  # The newest notes with a term, so that a common one costs no more than a rare one.
SHORTLIST = 12
MOST_TERMS = 32
SHORTEST_PREFIX = 3

MATCHING = {
    "sqlite": "notes_index CROSS JOIN notes ON number = notes_index.rowid"
    " WHERE notes_index MATCH :query",
    "postgresql": "notes WHERE vector @@ CAST(:query AS tsquery)",
}
VISIBLE = "notes.repository = :repository AND branch = :branch AND NOT held AND used > :faded"
# With `+ 0`, PostgreSQL cannot choose to walk the whole table backwards for a term that is absent.
NEWEST = {"sqlite": "notes_index.rowid DESC", "postgresql": "number + 0 DESC"}
RANK = {
    "sqlite": "-bm25(notes_index, 1, 0)",
    "postgresql": "ts_rank(vector, CAST(:query AS tsquery), 1)",
}


def search(
    db: Connection, shelf: Shelf, typed: str, now: float, limit: int, kind: str | None = None
) -> list[Note]:
    """The best notes for any of the words, or for words that start with them."""
    if not (sought := words.sought(typed)[:MOST_TERMS]):
        return []
    dialect = db.dialect.name
    statement = text(
        f"SELECT number, {RANK[dialect]} AS score FROM {MATCHING[dialect]} AND {VISIBLE}"
        f"{' AND type = :type' if kind else ''} ORDER BY score DESC, number DESC LIMIT :limit"
    )
    query = _query(dialect, shelf, sought, prefixes=True)
    values = _visible(shelf, now) | {"query": query, "type": kind, "limit": limit * 3}
    scores = {row.number: row.score for row in db.execute(statement, values)}
    found = _fetch(db, scores)
    best = sorted(found, key=lambda n: (-scores[n] * found[n].strength(now), -n))
    return [found[number] for number in best[:limit]]


def recall(
    db: Connection, shelf: Shelf, cues: Mapping[str, float], change: str, now: float
) -> list[Note]:
    """The notes that bear most on a change, best first, without those that it wrote itself.

    Strength decides only whether a note is still in: were it part of the rank, one review's use
    of a note would alter the prompt of another.
    """
    dialect = db.dialect.name
    each = (
        f"SELECT * FROM (SELECT number, notes.terms FROM {MATCHING[dialect]}"
        f" AND {VISIBLE} AND (change IS NULL OR change <> :change)"
        f" ORDER BY {NEWEST[dialect]} LIMIT {PER_CUE}) AS newest"
    )
    queries = {f"q{n}": _query(dialect, shelf, [cue]) for n, cue in enumerate(cues)}
    if not queries:
        return []
    statement = text(" UNION ALL ".join(each.replace(":query", f":{name}") for name in queries))
    values = _visible(shelf, now) | queries | {"change": change}
    rows = list({row[0]: row for row in db.execute(statement, values)}.values())
    scores = words.relevance([row[1].split() for row in rows], cues)
    ranked = sorted(zip(scores, rows, strict=True), key=lambda pair: (-pair[0], -pair[1][0]))
    best = [row[0] for _, row in ranked[:SHORTLIST]]
    found = _fetch(db, best)
    return [found[number] for number in best if number in found]


def _visible(shelf: Shelf, now: float) -> dict[str, object]:
    return {"repository": shelf.repository, "branch": shelf.branch, "faded": now - GONE_DAYS * DAY}


def _query(dialect: str, shelf: Shelf, terms: list[str], prefixes: bool = False) -> str:
    open_ended = {term for term in terms if prefixes and len(term) >= SHORTEST_PREFIX}
    if dialect == "postgresql":
        return " | ".join(f"'{term}'{':*' * (term in open_ended)}" for term in terms)
    either = " OR ".join(f'"{term}"{"*" * (term in open_ended)}' for term in terms)
    return f'terms: ({either}) AND repository: "{shelf.repository}"'


def _fetch(db: Connection, numbers: Iterable[int]) -> dict[int, Note]:
    rows = db.execute(select(*FIELDS, N.number).where(N.number.in_(list(numbers))))
    return {row.number: as_note(row) for row in rows}
