"""Connecting to GitHub as the user, and signing in and out."""

from collections.abc import Callable

from diffproof.app.options import Options
from diffproof.app.setup import configuration
from diffproof.core.errors import UsageError
from diffproof.github import credentials, device_flow
from diffproof.github.client import Client
from diffproof.github.errors import Denied, GitHubError
from diffproof.github.host import Host, configured_host


def reachable_host(options: Options) -> Host:
    host = configured_host()
    # `offline` is the user's own setting, so no repository is read for it.
    if configuration.load_own(options).settings.offline:
        from diffproof.llm.endpoints import is_loopback

        if not is_loopback(host.api):
            raise UsageError(
                f"{host.name} is beyond this machine, and `offline` is on.",
                "Unset DIFFPROOF_OFFLINE and `offline`.",
            )
    return host


def connect(options: Options, *, writing: bool = False) -> Client:
    """A client with the user's token. Reading a public repository needs none."""
    host = reachable_host(options)
    found = credentials.find(host)
    if writing and not found:
        raise UsageError(
            f"Posting to {host.name} needs a token.", "Run `diffproof login`, or set GITHUB_TOKEN."
        )
    return Client(host, lambda: found.token if found else None)


def signed_in() -> str | None:
    """Who the token at hand belongs to and where it is from, if there is one.

    A stored token that has expired counts as none, so that signing in replaces it.
    """
    host = reachable_host(Options())
    found = credentials.find(host)
    if not found:
        return None
    try:
        return f"{_greeting(host, found.token)}, with the token from {found.source}."
    except GitHubError as error:
        if error.status != 401 or found.source in credentials.VARIABLES:
            raise
        return None


def log_in(token: str) -> str:
    """Keep a token that GitHub accepts, and say where."""
    host = reachable_host(Options())
    token = credentials.checked(token, "the input").token
    return f"{_greeting(host, token)}. The token is kept in {credentials.store(host, token)}."


def log_in_by_browser(client_id: str, show: Callable[[str, str], None]) -> str:
    with Client(reachable_host(Options()), lambda: None) as client:
        return log_in(device_flow.sign_in(client, client_id, show))


def log_out() -> str:
    host = configured_host()
    done = "Removed the token" if credentials.forget(host) else "No token was stored"
    other = credentials.find(host)
    rest = f" The one from {other.source} is still in use." if other else ""
    return f"{done} for {host.name}.{rest}"


def _greeting(host: Host, token: str) -> str:
    with Client(host, lambda: token) as client:
        try:
            return f"Signed in to {host.name} as {client.get('/user')['login']}"
        except Denied as error:
            if error.status != 403:  # The answer to a valid token that is no user's.
                raise
            return f"Signed in to {host.name} as an App"
