"""The dependencies of routes and pages: `Server` gives the service, and `Who` the viewer."""

from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import HTTPConnection

from diffproof.core.limits import MB
from diffproof.server import sessions
from diffproof.server.errors import Refusal
from diffproof.server.service import Service
from diffproof.server.viewer import Viewer

CSRF_HEADER, CSRF_FIELD = "X-CSRF-Token", "csrf"
MAX_BODY_BYTES = 25 * MB  # GitHub sends nothing larger.


async def service_of(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


Server = Annotated[Service, Depends(service_of)]


async def viewer_or_none(connection: HTTPConnection, service: Server) -> Viewer | None:
    """A change that is made with a cookie must carry `viewer.csrf`, in a header or a form field."""
    scheme, _, key = connection.headers.get("Authorization", "").partition(" ")
    if key := key if scheme.lower() == "bearer" else connection.headers.get("X-API-Key", ""):
        return sessions.by_key(service, key)
    cookie = connection.cookies.get(cookie_name(service))
    viewer = await run_in_threadpool(sessions.by_cookie, service, cookie) if cookie else None
    if viewer and connection.scope.get("method") not in ("GET", "HEAD"):
        check_origin(connection, service)
        if isinstance(connection, Request):
            given = connection.headers.get(CSRF_HEADER) or (await form(connection)).get(CSRF_FIELD)
            if not sessions.same(str(given), viewer.csrf):
                raise Refusal(403, "The request lacks its CSRF token.", "Reload the page.")
    return viewer


Anyone = Annotated[Viewer | None, Depends(viewer_or_none)]


async def viewer_of(viewer: Anyone) -> Viewer:
    if not viewer:
        raise Refusal(401, "You are not signed in.", "Sign in, or send an API key.")
    return viewer


Who = Annotated[Viewer, Depends(viewer_of)]


async def form(request: Request) -> FormData:
    """It is parsed once, so every reader needs the same limits."""
    return await request.form(max_files=0, max_part_size=MAX_BODY_BYTES)


def check_origin(connection: HTTPConnection, service: Service) -> None:
    origin, host = connection.headers.get("Origin"), connection.headers.get("Host")
    if origin and origin != service.settings.url and origin.partition("://")[2] != host:
        raise Refusal(403, "The request comes from another site.")


def cookie_name(service: Service) -> str:
    # Cookies take no notice of ports, and two dashboards may run at once.
    return f"diffproof_{service.settings.port}" if service.settings.local else "diffproof"


def set_cookie(service: Service, response: Response, name: str, value: str) -> None:
    secure = urlsplit(service.settings.url).scheme == "https"
    response.set_cookie(name, value, httponly=True, samesite="lax", secure=secure)
