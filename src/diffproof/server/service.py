"""What one process of the server works with."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import msgspec
from msgspec import Struct

from diffproof.app.models import check_models
from diffproof.app.options import Options
from diffproof.app.pulls.connection import reachable_host
from diffproof.app.setup import configuration
from diffproof.core.errors import UsageError
from diffproof.github.host import configured_host
from diffproof.llm.endpoints import is_loopback
from diffproof.server.database import open_store
from diffproof.server.hub import Hub
from diffproof.server.metrics import Metrics
from diffproof.server.settings import ServerSettings, variable
from diffproof.server.telemetry import Telemetry
from diffproof.server.vault import Vault, open_vault
from diffproof.store import recording, spool
from diffproof.store.access import Store

# Other people's code never runs outside the sandbox, and their notes stay in the database.
NOT_FOR_JOBS = ("trusted", "memory_backend")


class Service(Struct, frozen=True, kw_only=True):
    settings: ServerSettings
    operator: dict[str, Any]  # The review settings from the operator's own config and variables.
    store: Store
    vault: Vault
    hub: Hub
    metrics: Metrics
    telemetry: Telemetry
    wake: threading.Event  # Tells this process's worker that there is something new.
    stopping: threading.Event

    def catch_up(self) -> None:
        """Take in the reviews that the CLI has run, or is running, on this machine."""
        if self.settings.local and spool.waiting(self.store):
            recording.drain(self.store)


@contextmanager
def open_service(settings: ServerSettings) -> Iterator[Service]:
    """Raises UsageError for any setting that could not work."""
    config = configuration.load_own(Options())
    check_models(config.settings)
    for name in ("slack_webhook_url", "teams_webhook_url", "otel_exporter_otlp_endpoint"):
        if config.settings.offline and (url := getattr(settings, name)) and not is_loopback(url):
            raise UsageError(
                f"{variable(name)} is beyond this machine, and `offline` is on.", "Unset one."
            )
    values = msgspec.to_builtins(config.settings)
    operator = {key: values[key] for key in config.origins if key not in NOT_FOR_JOBS}
    with closing(open_store(settings)) as store:
        vault = open_vault(settings, store)
        # The local dashboard is of use offline too, and its client checks when it connects.
        host = configured_host() if settings.local else reachable_host(Options())
        hub = Hub(settings, host, store, vault)
        hub.app()
        with closing(Telemetry(settings.otel_exporter_otlp_endpoint)) as telemetry:
            yield Service(
                settings=settings,
                operator=operator,
                store=store,
                vault=vault,
                hub=hub,
                metrics=Metrics(),
                telemetry=telemetry,
                wake=threading.Event(),
                stopping=threading.Event(),
            )
