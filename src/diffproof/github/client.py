"""The one GitHub client: REST and GraphQL, with pages, rate limits and time-outs."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

import msgspec
from msgspec import Struct

from diffproof import __version__
from diffproof.core.errors import UsageError
from diffproof.core.redaction import redact
from diffproof.core.retry_after import retry_after
from diffproof.github.errors import Denied, GitHubError, RateLimited, Unavailable
from diffproof.github.host import Host

if TYPE_CHECKING:
    import httpx2

# Asked before each call, because an App's tokens expire.
Token = Callable[[], str | None]

API_VERSION = "2022-11-28"  # The newest that every Enterprise Server knows.
ATTEMPTS = 3
LONGEST_WAIT = 120  # Seconds. A longer wait for a rate limit is left to the caller.
REMEDIES = {
    401: "Renew GITHUB_TOKEN, or run `diffproof login --with-token`.",
    403: "Check the token's permissions.",
    404: "Check the name; for a private repository, run `diffproof login` or set GITHUB_TOKEN.",
}
GRAPHQL_STATUSES = {
    None: 502,  # A failure within GitHub comes without a type.
    "FORBIDDEN": 403,
    "INSUFFICIENT_SCOPES": 403,
    "NOT_FOUND": 404,
    "RATE_LIMIT": 429,
    "RATE_LIMITED": 429,
}


class Detail(Struct, frozen=True):
    type: str | None = None
    message: str | None = None


class Complaint(Struct, frozen=True):
    message: str | None = None
    errors: list[Detail | str] | str = []


class Client:
    """Safe to share between threads. Paths start with a slash and are already quoted."""

    def __init__(
        self,
        host: Host,
        token: Token,
        *,
        timeout: float = 30,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        import httpx2

        self.host = host
        self.token = token
        self.sleep = sleep
        headers = {
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": API_VERSION,
            "User-Agent": f"diffproof/{__version__}",
        }
        # httpx2 drops the token on a redirect to another origin.
        try:
            self._http = httpx2.Client(headers=headers, timeout=timeout, follow_redirects=True)
        except (ImportError, OSError, ValueError, httpx2.InvalidURL):
            raise UsageError(
                "The proxy or certificate settings cannot be used.",
                "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE.",
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def get(self, path: str, /, **params: str | int) -> Any:
        return _json(self.send("GET", self.host.api + path, params=params))

    def write(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> Any:
        return _json(self.send(method, self.host.api + path, body=body))

    def pages(self, path: str, key: str = "", **params: str | int) -> Iterator[Any]:
        """Every item of a list. `key` names the list where a page is an object."""
        response = self.send("GET", self.host.api + path, params={"per_page": 100, **params})
        while True:
            page = _json(response)
            yield from page[key] if key else page
            if "next" not in response.links:
                return
            response = self.send("GET", response.links["next"]["url"])

    def graphql(self, query: str, **variables: Any) -> Any:
        body = {"query": query, "variables": variables}
        reads = query.lstrip().startswith("query")
        response = self.send("POST", self.host.graphql, body=body, repeatable=reads)
        return _object(response, "data")["data"]

    def oauth(self, path: str, **body: str) -> dict[str, Any]:
        """A step of signing in. These are on the site, and their errors come with status 200."""
        headers = {"Accept": "application/json"}
        return _object(self.send("POST", self.host.web + path, body=body, headers=headers))

    def send(
        self,
        method: str,
        url: str,
        *,
        params: Mapping[str, str | int] | None = None,
        body: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = False,
    ) -> "httpx2.Response":
        """One call. A write is sent again only after a rate limit, which means it did nothing."""
        if not url.startswith((f"{self.host.api}/", f"{self.host.web}/")):
            raise GitHubError(0, f"GitHub pointed outside {self.host.name}; we did not follow.")
        attempt = 1
        while True:
            try:
                return self._once(method, url, params, body, headers or {})
            except RateLimited as limit:
                if attempt == ATTEMPTS or limit.seconds > LONGEST_WAIT:
                    raise
                self.sleep(limit.seconds)
            except Unavailable:
                if attempt == ATTEMPTS or not (repeatable or method == "GET"):
                    raise
                self.sleep(attempt)
            attempt += 1

    def _once(
        self,
        method: str,
        url: str,
        params: Mapping[str, str | int] | None,
        body: Mapping[str, Any] | None,
        headers: Mapping[str, str],
    ) -> "httpx2.Response":
        import httpx2

        if token := self.token():
            headers = {"Authorization": f"Bearer {token}", **headers}
        try:
            response = self._http.request(
                method, url, params=params or None, json=body, headers=headers
            )
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            # The error's own words can quote a header.
            problem = f"No answer from {self.host.name} ({type(error).__name__})."
            raise Unavailable(0, problem, "Check the network and GITHUB_API_URL.") from None
        status, message = _outcome(response, graphql=url == self.host.graphql)
        if status < 300:
            return response
        if (seconds := _wait(status, message, response.headers)) is not None:
            raise RateLimited(seconds)
        call = f"{method} {response.request.url.path}"
        problem = f"GitHub answered {status} to {call}: {redact(message)[:500].rstrip('.')}."
        kind = Unavailable if status >= 500 else Denied if status in (403, 404) else GitHubError
        raise kind(status, problem, REMEDIES.get(status, ""))


def _json(response: "httpx2.Response") -> Any:
    try:
        return response.json() if response.content else None
    except (ValueError, RecursionError):
        raise _not_github(response) from None


def _object(response: "httpx2.Response", *keys: str) -> dict[str, Any]:
    reply = _json(response)
    if not isinstance(reply, dict) or not all(map(reply.get, keys)):
        raise _not_github(response)
    return reply


def _not_github(response: "httpx2.Response") -> GitHubError:
    problem = f"{response.url.host} did not answer as GitHub's API does."
    return GitHubError(response.status_code, problem, "Check GITHUB_API_URL.")


def _outcome(response: "httpx2.Response", *, graphql: bool) -> tuple[int, str]:
    """The status, or the one that a GraphQL error stands for, and GitHub's words for it."""
    status = response.status_code
    if response.is_success and not graphql:
        return status, ""
    try:
        said = msgspec.json.decode(response.content, type=Complaint)
    except (ValueError, RecursionError):
        return status, response.reason_phrase
    listed = [said.errors] if isinstance(said.errors, str) else said.errors
    details = [Detail(message=one) if isinstance(one, str) else one for one in listed]
    message = "; ".join(filter(None, [said.message, *(one.message for one in details)]))
    if response.is_success and details:
        limited = "secondary rate limit" in message.lower()
        status = 429 if limited else GRAPHQL_STATUSES.get(details[0].type, 422)
    return status, message or response.reason_phrase


def _wait(status: int, message: str, headers: Mapping[str, str]) -> float | None:
    """How long a rate limit asks us to wait, if the refusal is one."""
    if status not in (403, 429):
        return None
    if (seconds := retry_after(headers)) is not None:
        return seconds
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(float(reset) - time.time(), 0) + 1
    return 60 if status == 429 or "rate limit" in message.lower() else None
