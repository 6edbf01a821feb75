"""The one GitHub client: REST and GraphQL, with pages, rate limits and time-outs."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

from diffproof import __version__
from diffproof.core.errors import UsageError
from diffproof.core.redaction import redact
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
GRAPHQL_STATUSES = {"FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403, "NOT_FOUND": 404}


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

    def get(self, path: str, **params: str | int) -> Any:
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
        reply = _json(self.send("POST", self.host.graphql, body=body, repeatable=_reads(query)))
        if errors := reply.get("errors"):
            # A failure within GitHub comes without a type.
            kind = errors[0].get("type")
            status = GRAPHQL_STATUSES.get(kind, 422) if kind else 502
            raise _refusal(status, "a GraphQL call", errors[0].get("message", ""))
        return reply["data"]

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
        except httpx2.HTTPError as error:
            # The error's own words can quote a header.
            problem = f"No answer from {self.host.name} ({type(error).__name__})."
            raise Unavailable(0, problem, "Check the network and GITHUB_API_URL.") from None
        if (seconds := _wait(response)) is not None:
            raise RateLimited(seconds)
        if response.is_error:
            call = f"{method} {response.request.url.path}"
            raise _refusal(response.status_code, call, _message(response))
        return response


def _reads(query: str) -> bool:
    return query.lstrip().startswith("query")


def _json(response: "httpx2.Response") -> Any:
    try:
        return response.json() if response.content else None
    except ValueError:
        problem = f"{response.url.host} did not answer as GitHub's API does."
        raise GitHubError(response.status_code, problem, "Check GITHUB_API_URL.") from None


def _wait(response: "httpx2.Response") -> float | None:
    """How long a rate limit asks us to wait, if the response is one."""
    headers, status = response.headers, response.status_code
    spent = headers.get("x-ratelimit-remaining") == "0"
    # GraphQL reports its limit with status 200.
    if status not in (403, 429) and not (spent and b'"RATE_LIMIT' in response.content):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if spent and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(float(headers["x-ratelimit-reset"]) - time.time(), 0) + 1
    return 60 if status == 429 or "rate limit" in response.text.lower() else None


def _message(response: "httpx2.Response") -> str:
    try:
        reply = response.json()
        details = [e.get("message") if isinstance(e, dict) else e for e in reply.get("errors", [])]
        return "; ".join(filter(None, [reply.get("message"), *details]))
    except (ValueError, AttributeError):
        return response.reason_phrase


def _refusal(status: int, call: str, message: str) -> GitHubError:
    problem = f"GitHub answered {status} to {call}: {redact(message)[:500].rstrip('.')}."
    kind = Unavailable if status >= 500 else Denied if status in (403, 404) else GitHubError
    return kind(status, problem, REMEDIES.get(status, ""))
