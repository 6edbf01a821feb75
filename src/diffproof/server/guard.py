"""What holds for every request: a size limit, safe headers and, locally, the Host check."""

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from diffproof.server import sessions
from diffproof.server.access import MAX_BODY_BYTES, cookie_name, set_cookie
from diffproof.server.service import Service

TOO_LARGE = "The request is over 25 MB."
# A response that sets one of these keeps its own.
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; object-src 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        connection, size = HTTPConnection(scope), 0
        declared = connection.headers.get("Content-Length", "")

        async def limited() -> Message:
            nonlocal size
            if declared.isdecimal() and int(declared) > MAX_BODY_BYTES:
                raise HTTPException(413, TOO_LARGE)
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_BODY_BYTES:
                raise HTTPException(413, TOO_LARGE)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = await self._locally(connection) if self._service.settings.local else None
        return await (answer or self._app)(scope, limited, with_headers)

    async def _locally(self, connection: HTTPConnection) -> Response | None:
        """Turns away a name rebound to loopback, and trades the link's token for a cookie."""
        service, port = self._service, self._service.settings.port
        if connection.headers.get("Host") not in (f"127.0.0.1:{port}", f"localhost:{port}"):
            return PlainTextResponse("Open the link that `diffproof dashboard` printed.", 403)
        token = connection.query_params.get("token")
        if not token or connection.scope.get("method") != "GET":
            return None
        if not (cookie := await run_in_threadpool(sessions.open_with_key, service, token)):
            return None
        response = RedirectResponse(str(connection.url.remove_query_params("token")), 303)
        set_cookie(service, response, cookie_name(service), cookie)
        return response
