"""Keep what the server has for a repository with that repository, whatever it is called.

GitHub tells only the new owner of a transfer, and repeats no delivery. So no event is relied on:
wherever GitHub names a repository it gives its id too, and the two are compared with the store's.
"""

import re
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from diffproof.github.host import NAME
from diffproof.server import policy
from diffproof.server.policy import Policy
from diffproof.store import audit, identities, jobs, tenants
from diffproof.store.identities import Identity
from diffproof.store.jobs import J
from diffproof.store.records import Project
from diffproof.store.tenants import Place


class Seen(Struct, frozen=True):
    name: str
    identity: Identity | None


def read(repository: Any, account: Any = None) -> Seen:
    """An installation's events leave out the owner, which is its `account`."""
    name, owner = repository["full_name"], repository.get("owner") or account or {}
    ids = int(repository.get("id", 0)), int(owner.get("id", 0))
    if not re.fullmatch(NAME, name, re.ASCII) or len(name) > 200 or max(ids) >= 2**63:
        raise ValueError
    return Seen(name, Identity(*ids) if min(ids) > 0 else None)


def host(db: Connection, installation: int, seen: Seen) -> Project:
    """The caller holds `jobs.lock`."""
    follow(db, installation, seen)
    return tenants.host(db, installation, seen.name)


def follow(db: Connection, installation: int, seen: Seen) -> None:
    """Nothing is deleted, so the next sighting undoes what a late delivery with an old name did."""
    if not seen.identity:
        return
    project, keys = Project.on_github(seen.name), identities.keys_by_owner(db, seen.identity.id)
    own = keys.get(seen.identity.owner)
    if own == project.key:
        return
    # What was stored before any id was known belongs to the first repository with that name.
    if own or identities.is_taken(db, project.key):
        jobs.supersede(db, "Another repository has this name now.", J.repository == project.key)
        identities.set_aside(db, project.key)
        keys = identities.keys_by_owner(db, seen.identity.id)
    if own:
        identities.move(db, own, project)
        audit.add(db, "diffproof", "followed a rename", project.key, seen.name)
        return
    identities.add(db, seen.identity, project.key)
    if keys:
        _hand_over(db, [*keys.values()][-1], Place(installation, project.key))
        audit.add(db, "diffproof", "followed a transfer", project.key, seen.name)


def _hand_over(db: Connection, key: str, to: Place) -> None:
    """A new owner gets how the repository is reviewed. Providers would send its code to the old."""
    jobs.supersede(db, "The repository has a new owner.", J.repository == key)
    before, given = policy.stored(db, tenants.last_place(db, key)), policy.stored(db, to)
    if known := tenants.find(db, key):
        tenants.drop(db, known.installation, [known.name])
    gate, wide = before.approval, policy.stored(db, Place(to.installation)).approval
    if gate and wide:  # A repository's gate replaces its installation's, and must not open it.
        gate = replace(gate, hold=tuple(dict.fromkeys((*gate.hold, *wide.hold))))
    if given == Policy():
        carried = Policy(review=before.review, approval=gate)
        tenants.set_policy(db, to, msgspec.json.encode(carried).decode())
