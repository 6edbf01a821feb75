"""Installations, repositories and their settings."""

from diffproof.llm.probe import Probe
from diffproof.server import configuring
from diffproof.server.access import Server, Who
from diffproof.server.api import Api
from diffproof.server.configuring import Configured, Repository
from diffproof.server.policy import Policy
from diffproof.server.viewer import Viewer
from diffproof.store.tenants import Installation

api = Api("settings")


@api.route("GET /me")
def whoami(viewer: Who) -> Viewer:
    """Who you are, and a session's CSRF token."""
    return viewer


@api.route("GET /installations")
def list_installations(service: Server, viewer: Who) -> list[Installation]:
    """The installations that you may see. Number 0 holds all that no App brought."""
    return configuring.installations(service, viewer)


@api.route("GET /repositories")
def list_repositories(service: Server, viewer: Who) -> list[Repository]:
    """The repositories that you may see, with the key that other routes take."""
    return configuring.visible_repositories(service, viewer)


@api.route("GET /installations/{installation}/settings")
def get_settings(service: Server, viewer: Who, installation: int) -> Configured:
    """An installation's settings."""
    return configuring.get(service, viewer, installation)


@api.route("PUT /installations/{installation}/settings")
def put_settings(service: Server, viewer: Who, installation: int, body: Policy) -> Configured:
    """Replace an installation's settings."""
    return configuring.save(service, viewer, installation, body)


@api.route("POST /installations/{installation}/settings/test")
def test_settings(service: Server, viewer: Who, installation: int) -> list[Probe]:
    """Whether each of an installation's models answers."""
    return configuring.test_models(service, viewer, installation)


@api.route("GET /repositories/{key}/settings")
def get_overrides(service: Server, viewer: Who, key: str) -> Configured:
    """A repository's overrides."""
    return configuring.get(service, viewer, key)


@api.route("PUT /repositories/{key}/settings")
def put_overrides(service: Server, viewer: Who, key: str, body: Policy) -> Configured:
    """Replace a repository's overrides."""
    return configuring.save(service, viewer, key, body)


@api.route("POST /repositories/{key}/settings/test")
def test_overrides(service: Server, viewer: Who, key: str) -> list[Probe]:
    """Whether each of a repository's models answers."""
    return configuring.test_models(service, viewer, key)
