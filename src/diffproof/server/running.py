"""Run the server, or a worker alone, until it is told to stop."""

import gc
import logging
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress

import uvicorn
from fastapi import FastAPI
from msgspec.structs import replace

from diffproof.core.errors import UsageError
from diffproof.server.application import create_app, create_worker_app
from diffproof.server.jobs.worker import working
from diffproof.server.service import open_service
from diffproof.server.settings import ServerSettings
from diffproof.server.telemetry import log, log_to_stderr

SHUTDOWN_SECONDS = 3  # For open requests.


def serve(settings: ServerSettings, ready: Callable[[ServerSettings], None] | None = None) -> None:
    """`ready` gets the settings, with the port that was chosen for 0, once requests can come."""
    log_to_stderr(logging.WARNING if settings.local else logging.INFO)
    with _listening(settings) as listener, ExitStack() as stack:
        settings = replace(settings, port=listener.getsockname()[1])
        service = stack.enter_context(open_service(settings))
        app = create_app(service)
        if settings.worker_concurrency:
            stack.enter_context(working(service))
        log.info("Listening on http://%s:%d", settings.host, settings.port)
        if ready:
            ready(settings)
        _answer(app, listener)


def work(settings: ServerSettings, listen: bool) -> None:
    """With `listen`, the worker has its own health routes and metrics."""
    if not settings.worker_concurrency:
        raise UsageError("WORKER_CONCURRENCY is 0, so this worker would do nothing.", "Raise it.")
    log_to_stderr()
    with open_service(settings) as service, working(service), suppress(KeyboardInterrupt):
        log.info("Working on up to %d jobs at once.", settings.worker_concurrency)
        if listen:
            with _listening(settings) as listener:
                _answer(create_worker_app(service), listener)
        else:
            _tune_interpreter()
            service.stopping.wait()


def _listening(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}.",
            "Choose another with --host or --port.",
        ) from None


def _answer(app: FastAPI, listener: socket.socket) -> None:
    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            app.state.service.stopping.set()  # Live streams end, and their clients resume later.
            await super().shutdown(sockets)

    # No access log: the dashboard's link and GitHub's callbacks have secrets in their query.
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    _tune_interpreter()
    with suppress(KeyboardInterrupt):
        Server(config).run([listener])


def _tune_interpreter() -> None:
    """The CLI hardly collects garbage, which suits only a short run."""
    # A request gives up the GIL many times, and waits this long each time while a review runs.
    sys.setswitchinterval(0.0005)
    gc.collect()
    gc.freeze()
    gc.set_threshold(5000, 10, 10)
