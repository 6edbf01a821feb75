"""A browser that is turned down gets a page: the reason, or the way to sign in."""

from fastapi import FastAPI, Request, Response
from starlette.requests import HTTPConnection

from diffproof.server.api import PREFIX
from diffproof.server.pages.rendering import render


def install(app: FastAPI) -> None:
    from diffproof.server.application import EXPECTED, problem_of, refuse

    async def explain(request: HTTPConnection, error: Exception) -> Response:
        answer = await refuse(request, error)
        wants_page = "text/html" in request.headers.get("Accept", "")
        if not isinstance(request, Request) or not wants_page or _is_api(request):
            return answer
        status, problem = problem_of(error)
        if status != 401:
            return render(request, "refused", status, problem=problem, code=status)
        service = app.state.service
        ways = {"github": service.hub.credentials().client_id, "keys": service.settings.api_keys}
        offered = [way for way, configured in ways.items() if configured]
        tried = problem if request.method == "POST" else None
        return render(request, "sign_in", status, ways=offered, problem=tried)

    for kind in EXPECTED:
        app.add_exception_handler(kind, explain)


def _is_api(request: Request) -> bool:
    return request.url.path.startswith(PREFIX)
