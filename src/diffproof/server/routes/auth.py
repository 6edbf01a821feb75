"""Signing in and out, and making the App from a manifest."""

import json
import re
import secrets
from html import escape
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from starlette.responses import RedirectResponse

from diffproof.core.errors import UsageError
from diffproof.github import manifest, web_flow
from diffproof.github.client import Client
from diffproof.server import sessions
from diffproof.server.access import Server, Who, check_origin, cookie_name, set_cookie
from diffproof.server.errors import Refusal
from diffproof.server.routes.docs import plain_page
from diffproof.server.service import Service
from diffproof.store import audit

router = APIRouter(include_in_schema=False)
FLOW_COOKIE = "diffproof_flow"  # Binds a round trip to GitHub to the browser that began it.


@router.post("/auth/key")
def sign_in_with_key(request: Request, service: Server, key: Annotated[str, Form()]) -> Response:
    check_origin(request, service)
    if not (cookie := sessions.open_with_key(service, key)):
        raise Refusal(401, "That is not one of this server's API keys.")
    return _signed_in(service, cookie)


@router.get("/auth/github")
def sign_in_with_github(service: Server) -> Response:
    if not (client_id := service.hub.credentials().client_id):
        raise Refusal(404, "GitHub sign-in is not set up.", "Sign in with an API key.")
    secret, back = secrets.token_urlsafe(), f"{service.settings.url}/auth/callback"
    url = web_flow.start_url(service.hub.host, client_id, back, _state(secret), secret)
    response = RedirectResponse(url, 303)
    set_cookie(service, response, FLOW_COOKIE, secret)
    return response


@router.get("/auth/callback")
def finish_signing_in(
    request: Request, service: Server, code: str = "", state: str = ""
) -> Response:
    secret = _returned(request, state)
    with Client(service.hub.host, lambda: None) as client:
        token = web_flow.user_token(client, service.hub.credentials(), code, secret)
    return _signed_in(service, sessions.open_with_token(service, token))


@router.post("/auth/logout")
def sign_out(request: Request, service: Server, _: Who) -> Response:
    sessions.close(service, request.cookies.get(cookie_name(service), ""))
    response = RedirectResponse("/", 303)
    response.delete_cookie(cookie_name(service))
    return response


@router.get("/setup")
def offer_app(service: Server, viewer: Who, organization: str = "") -> Response:
    viewer.need_admin()
    _need_no_app(service)
    if not service.settings.server_url:
        raise UsageError("GitHub must be able to reach this server.", "Set SERVER_URL.")
    if not re.fullmatch(r"[A-Za-z0-9-]{0,39}", organization):
        raise UsageError("That is not an organization's name.")
    secret, host = secrets.token_urlsafe(), service.hub.host
    action = manifest.form_url(host, organization, _state(secret))
    fields = escape(json.dumps(manifest.for_server(service.settings.url)))
    body = (
        f"<p>The App will belong to {organization or 'your own account'}. For an organization, add "
        "<code>?organization=NAME</code> to this page's address.</p>"
        f'<form method="post" action="{escape(action)}">'
        f'<input type="hidden" name="manifest" value="{fields}">'
        "<button>Create it on GitHub</button></form>"
    )
    policy = f"default-src 'none'; form-action {host.web}; frame-ancestors 'none'"
    response = plain_page("Create the GitHub App", body, {"Content-Security-Policy": policy})
    set_cookie(service, response, FLOW_COOKIE, secret)
    return response


@router.get("/setup/callback")
def adopt_app(
    request: Request, service: Server, viewer: Who, code: str = "", state: str = ""
) -> Response:
    viewer.need_admin()
    _returned(request, state)
    _need_no_app(service)
    with Client(service.hub.host, lambda: None) as client:
        made, page = manifest.convert(client, code)
    service.hub.keep(made)
    with service.store.writing() as db:
        audit.add(db, viewer.name, "created the App", subject=made.slug)
    return RedirectResponse(f"{page}/installations/new", 303)


def _state(secret: str) -> str:
    return sessions.fingerprint(f"state {secret}")


def _returned(request: Request, state: str) -> str:
    secret = request.cookies.get(FLOW_COOKIE, "")
    if not secret or not sessions.same(state, _state(secret)):
        raise Refusal(403, "This browser did not begin that request.", "Start again.")
    return secret


def _need_no_app(service: Service) -> None:
    if service.hub.credentials().id:
        raise Refusal(409, "This server has its App already.")


def _signed_in(service: Service, cookie: str) -> Response:
    response = RedirectResponse("/", 303)
    set_cookie(service, response, cookie_name(service), cookie)
    response.delete_cookie(FLOW_COOKIE)
    return response
