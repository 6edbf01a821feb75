"""Browser sessions, by the digest of their cookie."""

import time

from sqlalchemy import Connection, delete, insert, select, update

from diffproof.store.server_schema import sessions

S = sessions.c


def add(db: Connection, digest: str, sealed: bytes, expires: float) -> None:
    db.execute(delete(sessions).where(S.expires < time.time()))
    db.execute(insert(sessions), {"digest": digest, "sealed": sealed, "expires": expires})


def get(db: Connection, digest: str) -> bytes | None:
    found = select(S.sealed).where(S.digest == digest, S.expires > time.time())
    sealed: bytes | None = db.scalar(found)
    return sealed


def change(db: Connection, digest: str, sealed: bytes) -> None:
    db.execute(update(sessions).where(S.digest == digest), {"sealed": sealed})


def remove(db: Connection, digest: str) -> None:
    db.execute(delete(sessions).where(S.digest == digest))
