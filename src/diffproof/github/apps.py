"""Tokens of a GitHub App and of its installations."""

import threading
import time
from collections.abc import Mapping, Sequence
from datetime import datetime

from diffproof.core.errors import UsageError, needs_extra
from diffproof.github.client import Client, Token

RENEW_EARLY = 300  # Seconds, so that a token outlives the fetch that it was asked for.


def app_token(app_id: str, private_key: str) -> Token:
    """Signs in as the App itself."""
    try:
        import jwt
    except ImportError:
        raise UsageError(*needs_extra("A GitHub App", "server")) from None
    key = private_key.replace("\\n", "\n")  # As a key is often pasted into a variable.

    def sign() -> str:
        now = int(time.time())
        return jwt.encode({"iss": app_id, "iat": now - 60, "exp": now + 540}, key, "RS256")

    try:
        sign()
    except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
        raise UsageError(
            "The App's private key is not an RSA key in PEM form.",
            "Set GITHUB_PRIVATE_KEY to the whole .pem file from the App's settings.",
        ) from None
    return sign


def installation_token(
    app: Client,
    installation: int,
    repositories: Sequence[str] = (),
    permissions: Mapping[str, str] | None = None,
) -> Token:
    """Signs in as one installation, optionally narrowed, and renews itself."""
    narrowed = {"repositories": list(repositories), "permissions": permissions}
    lock = threading.Lock()
    token, expires = "", 0.0

    def current() -> str:
        nonlocal token, expires
        with lock:
            if time.time() > expires - RENEW_EARLY:
                path = f"/app/installations/{installation}/access_tokens"
                reply = app.write("POST", path, {k: v for k, v in narrowed.items() if v})
                token = reply["token"]
                expires = datetime.fromisoformat(reply["expires_at"]).timestamp()
            return token

    return current
