"""Signing in by typing a code into a browser."""

from collections.abc import Callable
from typing import Any

from diffproof.core.errors import UsageError
from diffproof.github.client import Client

GRANT = "urn:ietf:params:oauth:grant-type:device_code"
SCOPE = "repo workflow"


def sign_in(client: Client, client_id: str, show: Callable[[str, str], None]) -> str:
    """A user's token. `show` receives the address to open and the code to type there."""
    start = client.oauth("/login/device/code", client_id=client_id, scope=SCOPE)
    if "device_code" not in start:
        raise _failure(start)
    show(start["verification_uri"], start["user_code"])
    interval, left = start["interval"], start["expires_in"]
    asked = {"client_id": client_id, "device_code": start["device_code"], "grant_type": GRANT}
    while left > 0:
        client.sleep(interval)
        left -= max(interval, 1)
        reply = client.oauth("/login/oauth/access_token", **asked)
        if "access_token" in reply:
            return str(reply["access_token"])
        if reply.get("error") == "slow_down":
            interval += 5
        elif reply.get("error") != "authorization_pending":
            raise _failure(reply)
    raise _failure({"error": "expired_token"})


def _failure(reply: Any) -> UsageError:
    return UsageError(
        f"GitHub did not sign you in: {reply.get('error_description') or reply.get('error')}.",
        "Run `diffproof login` again, or paste a token with `diffproof login --with-token`.",
    )
