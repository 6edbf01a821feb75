"""The web application."""

from functools import cache, partial

from fastapi import FastAPI, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection

from diffproof import __version__
from diffproof.core.errors import DiffproofError, UsageError
from diffproof.core.redaction import redact_all
from diffproof.server import pages
from diffproof.server.api import as_json, describe
from diffproof.server.delegation import callbacks
from diffproof.server.errors import Problem, explain
from diffproof.server.guard import Guard
from diffproof.server.health import Health
from diffproof.server.routes import (
    admin,
    auth,
    docs,
    evals,
    memory,
    operations,
    reviews,
    settings,
    webhook,
)
from diffproof.server.service import Service
from diffproof.server.telemetry import log

APIS = [reviews.api, memory.api, settings.api, evals.api, admin.api]
EXPECTED = (DiffproofError, HTTPException, RequestValidationError)


def create_app(service: Service) -> FastAPI:
    if not service.settings.api_keys and not service.hub.credentials().client_id:
        raise UsageError(
            "Nobody could sign in: there is neither an API key nor GitHub sign-in.",
            "Set DIFFPROOF_API_KEYS to a key from `openssl rand -hex 32`, "
            "or set GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET.",
        )
    app = create_worker_app(service)
    for router in [webhook.router, auth.router, docs.router, *(api.router for api in APIS)]:
        app.include_router(router)
    app.include_router(callbacks.router)
    app.state.letterbox = webhook.Letterbox(service)
    app.state.describe = cache(partial(describe, app, APIS))
    if origins := [origin.rstrip("/") for origin in service.settings.cors_origins]:
        # Without credentials: another site needs an API key, and never gets the cookie's rights.
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"]
        )
    pages.install(app)
    return app


def create_worker_app(service: Service) -> FastAPI:
    """Health and metrics alone."""
    app = FastAPI(title="diffproof", version=__version__, openapi_url=None)
    app.state.service = service
    app.state.health = Health(service)
    app.include_router(operations.router)
    app.add_middleware(Guard, service=service)
    for kind in EXPECTED:
        app.add_exception_handler(kind, refuse)
    return app


def problem_of(error: Exception) -> tuple[int, Problem]:
    """The status and the words for one of the EXPECTED errors."""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return 422, Problem(f"`{first['loc'][-1]}` is not valid: {first['msg']}.", "See /docs.")
    if isinstance(error, HTTPException):
        return error.status_code, Problem(error.detail)
    assert isinstance(error, DiffproofError)
    return redact_all(explain(error))


async def refuse(connection: HTTPConnection, error: Exception) -> Response:
    status, problem = problem_of(error)
    if status >= 500:
        log.error("A request failed: %s", error)
        connection.app.state.service.metrics.errors.labels("request").inc()
    # An error may quote input that is not Unicode.
    words = (text.encode(errors="replace").decode() for text in (problem.error, problem.remedy))
    response = as_json(Problem(*words), status)
    response.headers.update(getattr(error, "headers", None) or {})
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
