"""Rank the passages of one repository. The same index and question always give the same answer."""

import math
from contextlib import suppress

from sqlalchemy import Connection, bindparam, func, select, text
from sqlalchemy.exc import DBAPIError

from diffproof.store import code, words
from diffproof.store.code import IN_NAME, PLACE, Floats, P, Place

MOST_TERMS = 96
RAREST = 24
UNIT = 1000  # Weights are whole numbers, so that their sum does not depend on its order.
USUAL_SIZE = 40  # Terms in a passage.

HOLDERS = {
    "sqlite": "SELECT rowid AS number, {columns} FROM code_index WHERE code_index MATCH :{name}",
    "postgresql": "SELECT number, {columns} FROM code_passages"
    " WHERE repository = :key AND lexemes @@ CAST(:{name} AS tsquery)",
}


def by_words(db: Connection, key: str, typed: str, limit: int) -> dict[Place, float]:
    """BM25, where about 1 is a passage with every word in its name.

    The database's own ranking counts the words of all repositories, so indexing one would reorder
    the prompts of another.
    """
    if not (sought := words.sought(typed)[:MOST_TERMS]):
        return {}
    total = sum(code.counts(db, key).values())
    each, values = _holders(db, key, [(term, 0) for term in sought])
    counted = text(f"SELECT term, count(*) FROM ({each}) AS hits GROUP BY term")
    held = {sought[index]: n for index, n in db.execute(counted, values)}
    worth = {t: round(UNIT * math.log(1 + total / held.get(t, 1))) for t in sought}
    rarest = sorted(held, key=lambda term: (held[term], term))[:RAREST]
    if not rarest:
        return {}
    each, values = _holders(db, key, [(x + t, worth[t]) for t in rarest for x in ("", IN_NAME)])
    statement = text(
        "SELECT path, line, end_line, symbol, digest,"
        f" points * {6 * USUAL_SIZE} / ({5 * USUAL_SIZE} + size) AS score"
        f" FROM (SELECT number, sum(weight) AS points FROM ({each}) AS hits GROUP BY number)"
        " AS sums JOIN code_passages USING (number) WHERE repository = :key"
        " ORDER BY score DESC, digest, path, line LIMIT :limit"
    )
    rows = db.execute(statement, values | {"limit": limit})
    full = 2 * sum(worth.values())
    return {Place(*row[:-1]): row.score / full for row in rows}


def by_meaning(
    db: Connection, key: str, model: str, embedding: bytes, limit: int
) -> dict[Place, float]:
    """Cosines. Every passage is compared, since an approximate index may answer differently."""
    own = (P.repository == key) & (P.model == model)
    if _has_pgvector(db):
        distance = text("CAST(embedding AS vector) <=> CAST(:sought AS vector) AS distance")
        distance = distance.bindparams(bindparam("sought", embedding, Floats))
        alike = func.cardinality(P.embedding) == len(embedding) // 4
        found = select(*PLACE, distance).where(own, alike)
        rows = db.execute(found.order_by(text("distance"), P.path, P.line).limit(limit))
        return {Place(*row[:-1]): 1 - row[-1] for row in rows}
    import numpy

    sought = numpy.frombuffer(embedding, "<f4")
    scored = []
    for some in db.execute(select(*PLACE, P.embedding).where(own)).partitions(2000):
        usable = [row for row in some if len(row[-1]) == len(embedding)]
        flat = numpy.frombuffer(b"".join(row[-1] for row in usable), "<f4")
        # Not a matrix product, whose rounding depends on where a row stands.
        cosines = (flat.reshape(-1, len(sought)) * sought).sum(axis=1).tolist()
        scored += [(-cosine, row[:-1]) for cosine, row in zip(cosines, usable, strict=True)]
    return {Place(*place): -negated for negated, place in sorted(scored)[:limit]}


def enable_pgvector(db: Connection) -> None:
    """Where it is missing or not allowed, embeddings are compared here, as for SQLite."""
    if db.dialect.name == "postgresql" and not _has_pgvector(db):
        with suppress(DBAPIError), db.begin_nested():
            db.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")


def _has_pgvector(db: Connection) -> bool:
    if db.dialect.name != "postgresql":
        return False
    return bool(db.exec_driver_sql("SELECT to_regtype('vector') IS NOT NULL").scalar())


def _holders(
    db: Connection, key: str, weighted: list[tuple[str, int]]
) -> tuple[str, dict[str, object]]:
    """A query for each passage that has a term, once for each term, and its parameters."""
    dialect = db.dialect.name
    values: dict[str, object] = {"key": key}
    # This index takes no phrase, which the key of a second project at one path would be.
    own = " AND ".join(f'repository: "{part}"' for part in key.split("-"))
    selects = []
    for index, (term, weight) in enumerate(weighted):
        match = f'terms: "{term}" AND {own}' if dialect == "sqlite" else f"'{term}'"
        values[f"q{index}"] = match
        columns = f"{index} AS term, {weight} AS weight"
        selects.append(HOLDERS[dialect].format(columns=columns, name=f"q{index}"))
    return " UNION ALL ".join(selects), values
