"""HTTP to a model's server, with a deadline and a size limit. A redirect is never followed."""

import threading
import time
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from diffproof import __version__
from diffproof.core.limits import MB
from diffproof.llm.endpoints import Endpoint, is_loopback
from diffproof.llm.wire import Fault, Json

if TYPE_CHECKING:
    import ssl

    import httpx2

CONNECT_SECONDS = 10
MAX_RESPONSE_BYTES = 20 * MB


class Response(Struct, frozen=True):
    status: int
    headers: dict[str, str]  # Names in lower case.
    data: bytes


class Transport:
    def __init__(self) -> None:
        self._clients: dict[str, httpx2.Client] = {}
        self._lock = threading.Lock()

    def send(self, endpoint: Endpoint, route: str, body: Json | None, timeout: float) -> Response:
        """POST a body, or GET without one."""
        import httpx2

        base, mark, query = endpoint.url.partition("?")
        name, deadline = endpoint.name, time.monotonic() + timeout
        try:
            with self.client(endpoint).stream(
                "GET" if body is None else "POST",
                base + route + mark + query,
                content=None if body is None else msgspec.json.encode(body),
                headers=_headers(endpoint),
                timeout=httpx2.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
            ) as response:
                data = bytearray()
                for chunk in response.iter_bytes():  # Some servers trickle spaces while they work.
                    data += chunk
                    if time.monotonic() > deadline:
                        raise timed_out(name, timeout)
                    if len(data) > MAX_RESPONSE_BYTES:
                        raise Fault(f"The reply of {name} is over 20 MB.", billed="in full")
                return Response(response.status_code, dict(response.headers), bytes(data))
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            start = "`ollama serve`" if endpoint.wire == "ollama" else "the server"
            raise Fault(
                f"Cannot reach {name} at {endpoint.host}: {error}.",
                f"Start {start}, or correct --base-url."
                if endpoint.on_this_machine
                else "Check the network, the proxy and the base URL.",
                transient=True,
                outage=True,
            ) from None
        except httpx2.TimeoutException:
            raise timed_out(name, timeout) from None
        except (httpx2.InvalidURL, UnicodeError):
            raise Fault(f"The base URL of {name} is not valid.", "Check its host name.") from None
        except httpx2.HTTPError as error:
            raise Fault(
                f"The connection to {name} broke ({type(error).__name__}).",
                "Try again.",
                transient=True,
                billed="in full",
                outage=True,
            ) from None

    def client(self, endpoint: Endpoint) -> "httpx2.Client":
        import httpx2

        with self._lock:
            if endpoint.url not in self._clients:
                # Plain HTTP has no use for certificates, which are slow to load.
                secure = urlsplit(endpoint.url).scheme == "https"
                try:
                    tls = httpx2.create_ssl_context(secure)  # One for the server and every proxy.
                    direct = _direct(endpoint, tls)
                    self._clients[endpoint.url] = httpx2.Client(transport=direct, verify=tls)
                except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
                    raise Fault(
                        f"Cannot set up a connection to {endpoint.host} ({type(error).__name__}).",
                        "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE.",
                    ) from None
            return self._clients[endpoint.url]

    def close(self) -> None:
        with self._lock:
            for client in self._clients.values():
                client.close()


def timed_out(name: str, seconds: float) -> Fault:
    return Fault(
        f"{name} did not answer in {seconds:g} seconds.",
        "Raise `model_timeout`, or use a faster model.",
        billed="in full",
        outage=True,
    )


def _direct(endpoint: Endpoint, tls: "ssl.SSLContext") -> "httpx2.HTTPTransport | None":
    """A transport of our own turns proxies off."""
    import httpx2

    if endpoint.public_only:
        from diffproof.llm.public_transport import PublicTransport

        return PublicTransport(verify=tls)
    return httpx2.HTTPTransport(verify=tls) if is_loopback(endpoint.url) else None


def _headers(endpoint: Endpoint) -> dict[str, str]:
    headers = {"content-type": "application/json", "user-agent": f"diffproof/{__version__}"}
    name, value = "authorization", f"Bearer {endpoint.key}"
    if endpoint.wire == "anthropic":
        headers["anthropic-version"] = "2023-06-01"
        name, value = "x-api-key", endpoint.key
    elif endpoint.provider == "azure":
        name, value = "api-key", endpoint.key
    return headers | ({name: value} if endpoint.key else {})
