"""The repositories that the store knows."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, select, true

from diffproof.store.records import Project
from diffproof.store.schema import put, repositories

# The keys of the repositories that a reader may see. None is all of them.
Scope = Collection[str] | None


def register(db: Connection, project: Project) -> None:
    """Begin a write with this. It locks the repository's row, so its writers take turns."""
    put(db, repositories, key=project.key, name=project.name, path=project.path)


def listed(db: Connection, scope: Scope) -> list[Project]:
    r = repositories.c
    found = select(r.key, r.name, r.path).where(within(r.key, scope)).order_by(r.name, r.key)
    return [Project(*row) for row in db.execute(found)]


def within(key: ColumnElement[str], scope: Scope) -> ColumnElement[bool]:
    return true() if scope is None else key.in_(list(scope))
