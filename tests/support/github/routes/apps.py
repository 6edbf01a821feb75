"""An App and the tokens of its installations."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from support.github.routing import Refusal, Reply, found, route


@cache
def _key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@dataclass
class App:
    id: str = "4242"
    slug: str = "diffproof"
    writes: frozenset = frozenset({"pull_requests", "issues", "checks"})
    installations: dict = field(default_factory=dict)  # The repositories' names, by id.
    token_life: int = 3600

    @property
    def private_key(self):
        form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
        return _key().private_bytes(*form, serialization.NoEncryption()).decode()

    def install(self, *repos):
        self.installations[len(self.installations) + 1] = {repo.name for repo in repos}
        return len(self.installations)


def app_of(github):
    return github.state.setdefault("app", App())


def signed_in_app(call):
    app = app_of(call.github)
    token = call.headers.get("Authorization", "").removeprefix("Bearer ")
    required = {"require": ["iat", "exp"]}
    try:
        claims = jwt.decode(token, _key().public_key(), ["RS256"], required, issuer=app.id)
    except jwt.PyJWTError:
        raise Refusal(401, "A JSON web token could not be decoded") from None
    if claims["exp"] > time.time() + 600:
        raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")
    return app


@route("POST /app/installations/{installation_id}/access_tokens")
def create_token(call):
    app, asked = signed_in_app(call), call.body or {}
    repos = found(app.installations.get(int(call.params["installation_id"])))
    if names := asked.get("repositories"):
        repos = {repo for repo in repos if repo.split("/")[1] in names}
    writes = app.writes
    if levels := asked.get("permissions"):
        writes = {name for name, level in levels.items() if level == "write"}
    if not repos or not writes <= app.writes:
        raise Refusal(422, "The permissions requested are not granted to this installation.")
    expires = time.time() + app.token_life
    token = call.github.token(f"{app.slug}[bot]", writes, repos=frozenset(repos), expires=expires)
    ends = datetime.fromtimestamp(expires, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return Reply({"token": token, "expires_at": ends}, 201)
