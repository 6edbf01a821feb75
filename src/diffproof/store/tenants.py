"""Installations, their repositories, their settings and their sealed keys."""

import time
from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, delete, func, insert, select, update

from diffproof.store import schema
from diffproof.store.records import Project
from diffproof.store.schema import put, upsert
from diffproof.store.server_schema import hosted, installations, policies, secrets

OWN = 0  # The installation of all that no App brought: the operator's own.
H, S = hosted.c, secrets.c


class Installation(Struct, frozen=True):
    id: int
    account: str
    suspended: bool = False


class Hosted(Struct, frozen=True):
    """A repository on GitHub."""

    key: str
    name: str
    installation: int
    since: float


class Place(Struct, frozen=True):
    """What has settings: an installation, or one of its repositories by key."""

    installation: int
    repository: str = ""


def listed(db: Connection) -> list[Installation]:
    return [Installation(*row) for row in db.execute(select(installations).order_by("account"))]


def save(db: Connection, installation: Installation) -> None:
    put(db, installations, **asdict(installation))


def remove(db: Connection, installation: int) -> None:
    """Its keys and settings go with it. Its history stays, for admins."""
    db.execute(delete(installations).where(installations.c.id == installation))
    for table in (hosted, policies, secrets):
        db.execute(delete(table).where(table.c.installation == installation))


def host(db: Connection, installation: int, name: str) -> Project:
    project = Project.on_github(name)
    known = find(db, project.key)
    # A plain webhook beside the App must not take the repository from its installation.
    if not known or installation not in (known.installation, OWN):
        put(db, hosted, key=project.key, name=name, installation=installation, since=time.time())
        db.execute(upsert(db, schema.repositories).on_conflict_do_nothing(), asdict(project))
    elif known.name != name:  # In letter case alone.
        db.execute(update(hosted).where(H.key == project.key), {"name": name})
    return project


def drop(db: Connection, installation: int, names: Iterable[str]) -> None:
    keys = [Project.on_github(name).key for name in names]
    db.execute(delete(hosted).where(H.installation == installation, H.key.in_(keys)))


def find(db: Connection, key: str) -> Hosted | None:
    row = db.execute(select(hosted).where(H.key == key)).first()
    return Hosted(*row) if row else None


def repositories(db: Connection, installation: int | None = None) -> list[Hosted]:
    only = [] if installation is None else [H.installation == installation]
    return [Hosted(*row) for row in db.execute(select(hosted).where(*only))]


def place_of(db: Connection, key: str) -> Place:
    known = find(db, key)
    return Place(known.installation if known else OWN, key)


def last_place(db: Connection, key: str) -> Place:
    """Where a repository has its settings, even after it has left its installation."""
    if find(db, key):
        return place_of(db, key)
    newest = select(func.max(policies.c.installation)).where(policies.c.repository == key)
    return Place(db.scalar(newest) or OWN, key)


def policy(db: Connection, place: Place) -> str:
    """As JSON."""
    return db.scalar(select(policies.c.policy).filter_by(**asdict(place))) or "{}"


def set_policy(db: Connection, place: Place, text: str) -> None:
    put(db, policies, **asdict(place), policy=text)


def sealed(db: Connection, place: Place) -> dict[str, bytes]:
    found = select(S.name, S.sealed).filter_by(**asdict(place))
    return {row.name: row.sealed for row in db.execute(found)}


def set_sealed(db: Connection, place: Place, values: Mapping[str, bytes]) -> None:
    """In place of all that the place had."""
    db.execute(delete(secrets).filter_by(**asdict(place)))
    for name, value in values.items():
        db.execute(insert(secrets), asdict(place) | {"name": name, "sealed": value})
