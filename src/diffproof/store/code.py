"""The code index: where each passage is, its terms and its embedding. The code stays in git."""

import struct
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import (
    ARRAY,
    REAL,
    Connection,
    Dialect,
    Integer,
    LargeBinary,
    TypeDecorator,
    bindparam,
    delete,
    func,
    insert,
    select,
    update,
)

from diffproof.store import words
from diffproof.store.schema import Words, table

IN_NAME = "§"  # Before a term of a passage's name. Neither database splits a term at it.


class Floats(TypeDecorator[bytes]):
    """Little-endian 32-bit floats: a blob on SQLite, and an array on PostgreSQL."""

    impl = LargeBinary
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> Any:
        return dialect.type_descriptor(LargeBinary() if dialect.name == "sqlite" else ARRAY(REAL))

    def process_bind_param(self, value: bytes | None, dialect: Dialect) -> Any:
        if value is None or dialect.name == "sqlite":
            return value
        return list(struct.unpack(f"<{len(value) // 4}f", value))

    def process_result_value(self, value: Any, dialect: Dialect) -> bytes | None:
        return struct.pack(f"<{len(value)}f", *value) if isinstance(value, list) else value


# A file that is excluded has a row here and no passage, so that it is not read again.
files = table("code_files", {"repository": Words, "path": Words}, blob=Words, policy=Words)
passages = table(
    "code_passages",
    {"number": Integer},
    repository=Words,
    path=Words,
    line=Integer,
    end_line=Integer,
    symbol=Words,
    digest=Words,
    size=Integer,  # How many terms it has.
    model=Words,  # The one that made `embedding`; "" while there is none.
    terms=Words,
    embedding=Floats,
)
F, P = files.c, passages.c


class Version(Struct, frozen=True):
    """A file is indexed again when either of these changes."""

    blob: str
    policy: str  # A digest of what decides whether and how it is split.


class Place(Struct, frozen=True, order=True):
    path: str
    line: int
    end_line: int
    symbol: str
    digest: str  # Of its name and text, so it survives a move within the file.


PLACE = (P.path, P.line, P.end_line, P.symbol, P.digest)


def versions(db: Connection, key: str, paths: Sequence[str] | None = None) -> dict[str, Version]:
    found = select(F.path, F.blob, F.policy).where(F.repository == key)
    rows = db.execute(found if paths is None else found.where(F.path.in_(paths)))
    return {path: Version(blob, policy) for path, blob, policy in rows}


def terms(place: Place, text: str) -> list[str]:
    named = [IN_NAME + term for term in words.terms(place.symbol)]
    return named + words.terms(f"{place.path} {place.symbol} {text}")


def put(
    db: Connection, key: str, new: Mapping[str, Version], found: Mapping[Place, Sequence[str]]
) -> None:
    """Replace some files, given each passage's terms. One that is unchanged keeps its embedding."""
    old = select(P.path, P.digest, P.model, P.embedding).where(P.repository == key)
    kept = {
        (path, digest): {"model": model, "embedding": embedding}
        for path, digest, model, embedding in db.execute(old.where(P.path.in_(list(new))))
    }
    remove(db, key, list(new))
    own = {"repository": key}
    db.execute(insert(files), [own | {"path": path} | asdict(v) for path, v in new.items()])
    rows = [
        own
        | asdict(place)
        | {"terms": " ".join(its_terms), "size": len(its_terms)}
        | kept.get((place.path, place.digest), {"model": "", "embedding": None})
        for place, its_terms in found.items()
    ]
    if rows:
        db.execute(insert(passages), rows)


def remove(db: Connection, key: str, paths: Sequence[str] | None = None) -> None:
    """Some files, or the whole index."""
    for source in (passages, files):
        own = delete(source).where(source.c.repository == key)
        db.execute(own if paths is None else own.where(source.c.path.in_(paths)))


def exists(db: Connection, key: str) -> bool:
    return db.execute(select(P.number).where(P.repository == key).limit(1)).first() is not None


def counts(db: Connection, key: str) -> dict[str, int]:
    """How many passages each model has embedded; those that none has are under ""."""
    found = select(P.model, func.count()).where(P.repository == key).group_by(P.model)
    return {row[0]: row[1] for row in db.execute(found)}


def unembedded(db: Connection, key: str, model: str) -> list[tuple[Place, str]]:
    """What a model has still to embed, each with the blob that it is part of."""
    others = [name for name in counts(db, key) if name != model]
    joined = passages.join(files, (F.repository == P.repository) & (F.path == P.path))
    found = select(*PLACE, F.blob).select_from(joined)
    rows = db.execute(found.where(P.repository == key, P.model.in_(others)))
    return sorted((Place(*row[:-1]), row.blob) for row in rows)


def embed(db: Connection, key: str, model: str, embeddings: Mapping[Place, bytes]) -> None:
    same = (P.repository == key) & (P.path == bindparam("p")) & (P.digest == bindparam("d"))
    rows = [{"p": p.path, "d": p.digest, "embedding": e} for p, e in embeddings.items()]
    db.execute(update(passages).where(same).values(model=model), rows)
