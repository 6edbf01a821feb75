"""The identity tokens with which Actions vouches for a workflow run."""

import threading
import time

import httpx2
import jwt
import msgspec
from msgspec import Struct

from diffproof.github.errors import Unavailable
from diffproof.github.host import DEFAULT_API, Host

KEYS_LIFE = 3600  # Seconds.
LOOK_AGAIN = 10  # For a key that we lack. Anyone can name one, so not each time.
CLOCK_SKEW = 30


class Run(Struct, frozen=True, kw_only=True):
    """The claims that we go by. `sub` is not one, since its form differs between repositories."""

    repository_id: int
    run_id: int
    run_attempt: int
    workflow_ref: str
    repository_visibility: str = "public"


def issuer_of(host: Host) -> str:
    if host.api == DEFAULT_API:
        return "https://token.actions.githubusercontent.com"
    if host.name.endswith(".ghe.com"):
        return f"https://token.actions.{host.name}"
    return f"{host.web}/_services/token"


class Verifier:
    """Safe to share between threads."""

    def __init__(self, host: Host, audience: str) -> None:
        self._issuer, self._audience = issuer_of(host), audience
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._looked = 0.0
        self._lock = threading.Lock()

    def verify(self, token: str) -> Run | None:
        """None for a token that Actions did not make for this server, or that has run out."""
        try:
            if not (key := self._key(jwt.get_unverified_header(token).get("kid"))):
                return None
            claims = jwt.decode(
                token,
                key,
                ["RS256"],
                {"require": ["exp"]},
                audience=self._audience,
                issuer=self._issuer,
                leeway=CLOCK_SKEW,
            )
            return msgspec.convert(claims, Run, strict=False)  # Ids come as strings.
        except (jwt.PyJWTError, msgspec.ValidationError):
            return None

    def _key(self, name: str | None) -> jwt.PyJWK | None:
        with self._lock:
            if time.time() - self._looked > (KEYS_LIFE if name in self._keys else LOOK_AGAIN):
                self._keys, self._looked = self._published(), time.time()
            return self._keys.get(name)

    def _published(self) -> dict[str | None, jwt.PyJWK]:
        try:
            with httpx2.Client(timeout=10) as http:
                about = http.get(f"{self._issuer}/.well-known/openid-configuration").json()
                keys = jwt.PyJWKSet.from_dict(http.get(about["jwks_uri"]).json()).keys
        except (httpx2.HTTPError, ValueError, KeyError, jwt.PyJWTError):
            raise Unavailable(0, f"The keys of {self._issuer} cannot be had.") from None
        return {key.key_id: key for key in keys}
