"""For the commands that need the `server` extra, which is loaded only when one is run."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from diffproof.core.errors import UsageError, needs_extra

if TYPE_CHECKING:
    from diffproof.server.settings import ServerSettings

host_option = click.option("--host", help="The address to listen on. [default: HOST, or 127.0.0.1]")


def need_server() -> None:
    try:
        import_module("diffproof.server.running")
    except ModuleNotFoundError as error:
        problem, remedy = needs_extra("This command", "server")
        raise UsageError(f"{problem} {error.name} is missing.", remedy) from None


def server_settings(host: str | None, port: int | None) -> "ServerSettings":
    need_server()
    from diffproof.server.settings import from_environment

    flags: dict[str, Any] = {"host": host, "port": port}
    return replace(from_environment(), **{k: v for k, v in flags.items() if v is not None})
