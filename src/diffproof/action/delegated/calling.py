"""Calls to the server, as the run that Actions vouches for."""

import re
import time

import httpx2

from diffproof.action.runner import mask, variable
from diffproof.core.errors import ToolError, UsageError

SERVER = re.compile(
    r"https://([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?|http://(127\.0\.0\.1|localhost)(:\d+)?"
)
# 404: the server has yet to store the id of the run that it started.
PASSING = (404, 500, 502, 503, 504)
WAITS = (0, 1, 2, 4, 8, 15)  # Seconds, enough to outlast a restart.


def call(path: str, body: bytes = b"") -> bytes:
    remedy = "Set the repository variable DIFFPROOF_SERVER_URL to the server's SERVER_URL."
    server = variable("DIFFPROOF_SERVER_URL", remedy).rstrip("/")
    if not SERVER.fullmatch(server):
        raise UsageError("DIFFPROOF_SERVER_URL is not of the form https://HOST.", remedy)
    for wait in WAITS:
        time.sleep(wait)
        try:
            headers = {"Authorization": f"Bearer {_identity(server)}"}
            reply = httpx2.post(server + path, content=body, headers=headers, timeout=30)
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            problem = f"No answer from the server or from Actions ({type(error).__name__})."
            continue
        if reply.is_success:
            return reply.content
        problem = f"The server answered {reply.status_code}: {reply.text[:300]}"
        if reply.status_code not in PASSING:
            break
    raise ToolError(problem)


def _identity(audience: str) -> str:
    remedy = "Give the job the permission `id-token: write`."
    url = httpx2.URL(variable("ACTIONS_ID_TOKEN_REQUEST_URL", remedy))
    headers = {"Authorization": f"Bearer {variable('ACTIONS_ID_TOKEN_REQUEST_TOKEN', remedy)}"}
    reply = httpx2.get(url.copy_add_param("audience", audience), headers=headers, timeout=30)
    token: str = reply.raise_for_status().json()["value"]
    mask(token)
    return token
