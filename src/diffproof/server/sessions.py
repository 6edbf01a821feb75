"""API keys and browser sessions, and the viewer that each stands for."""

import hmac
import secrets
import time

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from diffproof.core.hashing import sha256
from diffproof.github import installations
from diffproof.github.client import Client
from diffproof.github.errors import GitHubError, RateLimited, Unavailable
from diffproof.server.service import Service
from diffproof.server.vault import Unreadable
from diffproof.server.viewer import Grant, Viewer
from diffproof.store import audit, sessions, tenants
from diffproof.store.tenants import OWN, Installation

LIFE = 8 * 3600  # As long as GitHub's token for a user.
RECHECK = 300  # Seconds until GitHub is asked again what a user may see.


class Session(Struct, frozen=True, kw_only=True):
    name: str
    csrf: str
    key: str = ""  # The digest of the API key that opened it. Removing the key ends it.
    token: str = ""  # Or else the user's token.
    grants: dict[str, Grant] = {}
    checked: float = 0.0


def fingerprint(secret: str) -> str:
    return sha256(secret.encode(errors="replace"))


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(fingerprint(given), fingerprint(expected))


def by_key(service: Service, key: str) -> Viewer | None:
    return _key_holder(service, fingerprint(key.strip()))


def by_cookie(service: Service, cookie: str) -> Viewer | None:
    with service.store.reading() as db:
        sealed = sessions.get(db, fingerprint(cookie))
    try:
        session = msgspec.json.decode(service.vault.open(OWN, sealed or b""), type=Session)
    except Unreadable:
        return None
    if session.key:
        holder = _key_holder(service, session.key)
        return holder and replace(holder, csrf=session.csrf)
    if time.time() > session.checked + RECHECK:
        try:
            session = _checked(service, session)
        except (Unavailable, RateLimited):
            raise
        except GitHubError:  # The user has withdrawn the authorisation.
            close(service, cookie)
            return None
        with service.store.writing() as db:
            sessions.change(db, fingerprint(cookie), _sealed(service, session))
    admin = session.name.lower() in map(str.lower, service.settings.admins)
    return Viewer(name=session.name, admin=admin, grants=session.grants, csrf=session.csrf)


def open_with_key(service: Service, key: str) -> str | None:
    """A new session's cookie, if the key is one of ours."""
    if not (holder := by_key(service, key)):
        return None
    csrf = secrets.token_urlsafe()
    return _open(service, Session(name=holder.name, csrf=csrf, key=fingerprint(key.strip())))


def open_with_token(service: Service, token: str) -> str:
    session = Session(name="", csrf=secrets.token_urlsafe(), token=token)
    return _open(service, _checked(service, session))


def close(service: Service, cookie: str) -> None:
    with service.store.writing() as db:
        sessions.remove(db, fingerprint(cookie))


def _key_holder(service: Service, digest: str) -> Viewer | None:
    if not any(hmac.compare_digest(digest, fingerprint(key)) for key in service.settings.api_keys):
        return None
    name = "you" if service.settings.local else f"API key {service.vault.label(digest)}"
    return Viewer(name=name, admin=True)


def _open(service: Service, session: Session) -> str:
    cookie = secrets.token_urlsafe()
    # The dashboard's token lasts as long as its process, and so may its session.
    expires = time.time() + LIFE * (90 if service.settings.local else 1)
    with service.store.writing() as db:
        sessions.add(db, fingerprint(cookie), _sealed(service, session), expires)
        audit.add(db, session.name, "signed in")
    return cookie


def _checked(service: Service, session: Session) -> Session:
    with Client(service.hub.host, lambda: session.token) as client:
        login, seen = client.get("/user")["login"], installations.of_user(client)
    for one in seen:
        with service.store.reading() as db:
            known = {repository.name for repository in tenants.repositories(db, one.id)}
        # What is stored under a name that is new here may be another repository's.
        if one.repositories.keys() - known and service.hub.app():
            service.hub.sync(one.id)
    grants = {}
    with service.store.writing() as db:
        for one in seen:
            tenants.save(db, Installation(one.id, one.account, one.suspended))
            for name, write in one.repositories.items():
                grants[tenants.host(db, one.id, name).key] = Grant(name, one.id, write)
    return replace(session, name=login, grants=grants, checked=time.time())


def _sealed(service: Service, session: Session) -> bytes:
    return service.vault.seal(OWN, msgspec.json.encode(session))
