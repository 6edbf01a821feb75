"""HTTP that connects to the very address that was checked, so a second look-up cannot differ."""

from contextlib import suppress

import httpx2

from diffproof.llm import addresses
from diffproof.llm.wire import Fault


class PublicTransport(httpx2.HTTPTransport):
    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        host = request.url.raw_host.decode()
        try:
            checked = addresses.public_addresses(host)
        except OSError as error:
            raise httpx2.ConnectError(str(error)) from None
        if not checked:
            raise Fault(f"{host} is a private address.", addresses.REMEDY)
        for address in checked[:-1]:
            with suppress(httpx2.ConnectError):
                return super().handle_request(_pinned(request, host, address))
        return super().handle_request(_pinned(request, host, checked[-1]))


def _pinned(request: httpx2.Request, host: str, address: str) -> httpx2.Request:
    """The Host header and the name that the certificate must have stay as they were."""
    return httpx2.Request(
        request.method,
        request.url.copy_with(host=address),
        headers=request.headers,
        stream=request.stream,
        extensions={**request.extensions, "sni_hostname": host},
    )
