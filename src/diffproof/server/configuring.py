"""Reading and changing the settings of an installation or a repository."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from diffproof.app.models import check_models
from diffproof.core.errors import UsageError
from diffproof.core.redaction import redact
from diffproof.llm import addresses
from diffproof.llm.endpoints import chains
from diffproof.llm.probe import Probe, probe
from diffproof.llm.providers import PROVIDERS
from diffproof.server import policy, remedies, tenancy
from diffproof.server.errors import Refusal, found
from diffproof.server.policy import Policy, Provider
from diffproof.server.service import Service
from diffproof.server.viewer import Viewer
from diffproof.store import audit, repositories, tenants
from diffproof.store.tenants import OWN, Installation, Place

# An installation's id, or a repository's key or `owner/name`.
Owner = int | str


class Repository(Struct, frozen=True, kw_only=True):
    key: str
    name: str
    installation: int
    may_write: bool


class Configured(Struct, frozen=True, kw_only=True):
    settings: Policy  # What is set here.
    effective: Policy  # With the installation's.
    caps: dict[str, float | None]  # The operator's.
    may_write: bool


def installations(service: Service, viewer: Viewer) -> list[Installation]:
    with service.store.reading() as db:
        every = [Installation(OWN, "no App installation"), *tenants.listed(db)]
    return [one for one in every if viewer.sees_installation(one.id)]


def visible_repositories(service: Service, viewer: Viewer) -> list[Repository]:
    service.catch_up()
    with service.store.reading() as db:
        owners = {one.key: one.installation for one in tenants.repositories(db)}
        projects = repositories.listed(db, viewer.scope)
    return [
        Repository(
            key=p.key,
            name=p.name,
            installation=owners.get(p.key, OWN),
            may_write=viewer.may_write(p.key),
        )
        for p in projects
    ]


def get(service: Service, viewer: Viewer, owner: Owner) -> Configured:
    with service.store.reading() as db:
        place = _place(db, viewer, owner)
        known = {*tenants.sealed(db, Place(place.installation)), *tenants.sealed(db, place)}
        return Configured(
            settings=_shown(policy.stored(db, place), known),
            effective=_shown(policy.effective(db, place), known),
            caps=tenancy.operator_caps(service),
            may_write=viewer.may_change(db, place),
        )


def save(service: Service, viewer: Viewer, owner: Owner, given: Policy) -> Configured:
    """In place of all that was set there. A provider without `key` keeps the one that it has."""
    if isinstance(owner, int) and not viewer.admin and viewer.sees_installation(owner):
        service.hub.sync(owner)  # It may have gained a repository that this user cannot see.
    with service.store.writing() as db:
        place = _place(db, viewer, owner, write=True)
        given = replace(given, review=policy.checked_review(given.review))
        _check_caps(service, db, place, given)
        _check_chain(service, given)
        chain, before = given.providers or (), tenants.sealed(db, place)
        keys = {e.destination: before[e.destination] for e in chain if e.destination in before}
        for entry in (entry for entry in chain if entry.key is not None):
            keys.pop(entry.destination, None)
            if key := (entry.key or "").strip():
                keys[entry.destination] = service.vault.seal(place.installation, key.encode())
        text = msgspec.json.encode(_shown(given, set())).decode()
        if redact(text) != text:
            raise UsageError("The settings hold a secret.", "Give a provider's key as `key`.")
        tenants.set_sealed(db, place, keys)
        tenants.set_policy(db, place, text)
        subject = f"installation {place.installation}"
        audit.add(db, viewer.name, "changed settings", place.repository, subject, text)
    return get(service, viewer, owner)


def test_models(service: Service, viewer: Viewer, owner: Owner) -> list[Probe]:
    """Whether each model of the saved chain answers. It costs no tokens."""
    with service.store.reading() as db:
        chosen = tenancy.tenancy_of(service, db, _place(db, viewer, owner, write=True))
    probes = probe(chosen.settings(), chosen.keys)
    return [replace(one, remedy=remedies.worded(one.remedy)) for one in probes]


def _place(db: Connection, viewer: Viewer, owner: Owner, write: bool = False) -> Place:
    if isinstance(owner, str):
        place = tenants.place_of(db, viewer.project(db, owner).key)
    else:
        known = owner in (OWN, *(one.id for one in tenants.listed(db)))
        seen = known and viewer.sees_installation(owner)
        place = found(Place(owner) if seen else None, "installation")
    if write and not viewer.may_change(db, place):
        raise Refusal(403, "This needs write access to every repository that it applies to.")
    return place


def _shown(chosen: Policy, known: set[str]) -> Policy:
    def hidden(entry: Provider) -> Provider:
        return replace(entry, key=None, has_key=entry.destination in known)

    return replace(chosen, providers=chosen.providers and tuple(map(hidden, chosen.providers)))


def _check_caps(service: Service, db: Connection, place: Place, given: Policy) -> None:
    wide = policy.stored(db, Place(place.installation)).review if place.repository else {}
    ceilings = policy.lowered(tenancy.operator_caps(service), wide)
    for key in tenancy.operator_caps(service):
        asked, most = given.review.get(key), ceilings[key]
        if asked is not None and most is not None and not asked <= most:
            raise UsageError(f"`{key}` cannot be above {most:,}.", "Ask the operator to raise it.")


def _check_chain(service: Service, given: Policy) -> None:
    chain = given.providers or ()
    for entry in chain:
        if entry.provider in PROVIDERS and PROVIDERS[entry.provider].wire == "agent":
            raise UsageError(f"{entry.provider} runs a program.", "Name a provider with an API.")
    settings = tenancy.Tenancy(tenancy.model_values(given, {}), {}, {}).settings()
    check_models(settings)
    endpoints = chains(settings, {}).get("finder", ())
    if len(endpoints) < len(chain) and not any("finder" in entry.roles for entry in chain):
        raise UsageError("A model is in the chain twice.", "Remove one.")
    for endpoint in endpoints:
        addresses.check_name(endpoint.url, service.settings.private_hosts)
