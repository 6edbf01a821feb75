"""The server's settings, read from variables and checked before anything starts."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from diffproof.core.config import items
from diffproof.core.errors import UsageError
from diffproof.workspace.folders import data_folder

Positive = Annotated[int, Meta(ge=1)]
Key = Annotated[str, Meta(pattern=r"^[0-9a-fA-F]{64}$")]
Url = Annotated[str, Meta(pattern=r"^https?://[\w.\[\]:-]+([/?][!-~]*)?$")]
Origin = Annotated[str, Meta(pattern=r"^https?://[\w.\[\]:-]+/?$")]

KEY_REMEDY = "Make one with `openssl rand -hex 32`."
SHAPES = {
    "port": "a number up to 65535",
    "server_url": "an address without a path, such as https://review.example.com",
    "cors_origins": "addresses without a path, such as https://app.example.com",
    "worker_concurrency": "a number from 0 to 64",
}
# The others have the prefix DIFFPROOF_.
UNPREFIXED = re.compile(
    r"(github|slack|teams|otel|encryption)_\w+|database_url|host|port|server_url|worker_concurrency"
)
SECRET = re.compile(r"_(keys?|secret|token|previous)$|webhook_url|database_url")


class ServerSettings(Struct, frozen=True, kw_only=True):
    database_url: str | None = None
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8000
    server_url: Origin | None = None
    api_keys: tuple[str, ...] = ()
    admins: tuple[str, ...] = ()  # GitHub logins.
    encryption_key: Key | None = None
    encryption_key_previous: tuple[Key, ...] = ()
    cors_origins: tuple[Origin, ...] = ()
    private_hosts: tuple[str, ...] = ()  # Those that a tenant's provider may be on; "*" is all.
    index_roots: tuple[str, ...] = ()

    github_app_id: str | None = None
    github_private_key: str | None = None
    github_webhook_secret: str | None = None
    github_client_id: str | None = None
    github_client_secret: str | None = None
    github_token: str | None = None

    worker_concurrency: Annotated[int, Meta(ge=0, le=64)] = 3
    global_concurrency: Positive = 32
    repository_rate: Positive = 120  # Jobs a minute.
    installation_rate: Positive = 300
    job_timeout: Positive = 1800
    worker_timeout: Positive = 30  # Seconds of silence after which a worker counts as dead.
    clone_cache_mb: Positive = 10_240

    slack_webhook_url: Url | None = None
    teams_webhook_url: Url | None = None
    otel_exporter_otlp_endpoint: Url | None = None

    local: bool = False  # One user's dashboard, on their own store. No variable sets it.

    def __repr__(self) -> str:
        return "ServerSettings(...)"

    @property
    def url(self) -> str:
        return (self.server_url or f"http://127.0.0.1:{self.port}").rstrip("/")

    @property
    def on_postgresql(self) -> bool:
        return (self.database_url or "").startswith("postgres")


FIELDS = [field for field in msgspec.structs.fields(ServerSettings) if field.name != "local"]


def variable(name: str) -> str:
    return (name if UNPREFIXED.fullmatch(name) else f"DIFFPROOF_{name}").upper()


def from_environment(environ: Mapping[str, str] = os.environ) -> ServerSettings:
    # Not the user's own store: their local reviews are not for everyone with a key.
    values: dict[str, Any] = {"database_url": f"sqlite:///{data_folder()}/server/diffproof.sqlite"}
    for field in FIELDS:
        if text := environ.get(variable(field.name), "").strip():
            try:
                given = items(text) if field.default == () else text
                values[field.name] = msgspec.convert(given, field.type, strict=False)
            except msgspec.ValidationError:
                problem = f"{variable(field.name)} is not valid."
                raise UsageError(problem, _remedy(field.name, field.type)) from None
    settings = ServerSettings(**values)
    _check(settings)
    return settings


def for_dashboard(port: int, token: str) -> ServerSettings:
    """The local dashboard: `token` is its only key, and a link that carries it signs one in."""
    return ServerSettings(
        local=True, port=port, api_keys=(token,), private_hosts=("*",), worker_concurrency=2
    )


def masked(settings: ServerSettings) -> dict[str, Any]:
    values = {field.name: getattr(settings, field.name) for field in FIELDS}
    return {
        variable(name): "(set)" if value and SECRET.search(name) else without_password(value)
        for name, value in values.items()
    }


def without_password(value: Any) -> Any:
    """A value with the user, password and query taken out of each URL in it."""
    if isinstance(value, dict):
        return {name: without_password(item) for name, item in value.items()}
    if isinstance(value, str) and re.match(r"https?://", value):
        parts = urlsplit(value)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    return value


def _remedy(name: str, kind: object) -> str:
    if "encryption" in name:
        return f"A key is 64 hex digits. {KEY_REMEDY}"
    usual = "a whole number above 0" if kind == Positive else "a URL that starts with http(s)://"
    return f"Set it to {SHAPES.get(name, usual)}."


def _check(settings: ServerSettings) -> None:
    needs = [
        ("github_app_id", "github_private_key"),
        ("github_private_key", "github_app_id"),
        ("github_app_id", "github_webhook_secret"),
        ("github_client_id", "github_client_secret"),
        ("github_client_secret", "github_client_id"),
        ("github_client_id", "server_url"),
        ("encryption_key_previous", "encryption_key"),
    ]
    for given, needed in needs:
        if getattr(settings, given) and not getattr(settings, needed):
            raise UsageError(f"{variable(given)} needs {variable(needed)}.", "Set both.")
    if settings.on_postgresql and not settings.encryption_key:
        raise UsageError(
            "With PostgreSQL, every process needs the same ENCRYPTION_KEY.", KEY_REMEDY
        )
    for root in settings.index_roots:
        if not Path(root).is_absolute() or not Path(root).is_dir():
            raise UsageError(
                f"DIFFPROOF_INDEX_ROOTS names {root}, which is not a folder's full path.",
                "Correct it, or leave it out.",
            )
