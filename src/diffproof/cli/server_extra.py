"""For the commands that need the `server` extra, which is loaded only when one is run."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from diffproof.core.errors import UsageError

if TYPE_CHECKING:
    from diffproof.server.settings import ServerSettings


def need_server() -> None:
    try:
        import_module("diffproof.server.running")
    except ModuleNotFoundError as error:
        raise UsageError(
            f"This command needs the server extra ({error.name} is missing).",
            "Run `pip install 'diffproof[server]'`.",
        ) from None


def server_settings(host: str | None, port: int | None) -> "ServerSettings":
    need_server()
    from diffproof.server.settings import from_environment

    flags: dict[str, Any] = {"host": host, "port": port}
    return replace(from_environment(), **{k: v for k, v in flags.items() if v is not None})
