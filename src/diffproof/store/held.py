"""Which changes have notes that wait for a merge."""

from sqlalchemy import Connection, select

from diffproof.store.schema import notes

N = notes.c


def changes(db: Connection, key: str) -> set[str]:
    return set(db.scalars(select(N.change).where(N.repository == key, N.held).distinct()))
