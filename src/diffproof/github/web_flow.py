"""Signing a user in through their browser, with PKCE."""

import base64
import hashlib
from urllib.parse import urlencode

from diffproof.core.errors import UsageError
from diffproof.github.client import Client
from diffproof.github.host import Host
from diffproof.github.manifest import AppCredentials


def start_url(host: Host, client_id: str, back: str, state: str, verifier: str) -> str:
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=")
    query = {"client_id": client_id, "redirect_uri": back, "state": state}
    query |= {"code_challenge": challenge.decode(), "code_challenge_method": "S256"}
    return f"{host.web}/login/oauth/authorize?{urlencode(query)}"


def user_token(client: Client, app: AppCredentials, code: str, verifier: str) -> str:
    secrets = {"client_secret": app.client_secret, "code": code, "code_verifier": verifier}
    reply = client.oauth("/login/oauth/access_token", client_id=app.client_id, **secrets)
    if "access_token" not in reply:
        why = reply.get("error_description") or reply.get("error")
        raise UsageError(f"GitHub did not sign you in: {why}.", "Try again.")
    return str(reply["access_token"])
