"""Keeps a provider URL that a server's tenant chose away from private addresses."""

import socket
from collections.abc import Collection
from ipaddress import IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from diffproof.core.errors import UsageError

REMEDY = "Use a public address, or ask the operator to list it in DIFFPROOF_PRIVATE_HOSTS."
NAT64 = ip_network("64:ff9b::/96")
GLOBAL_UNICAST = ip_network("2000::/3")


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        # Each of these forms ends at an IPv4 address.
        inner = ip_address(int(ip) & 0xFFFFFFFF) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour
        return is_public(str(inner)) if inner else ip in GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast


def is_allowed(url: str, hosts: Collection[str]) -> bool:
    """Whether the operator has listed a URL's host, with its port or without."""
    parts = urlsplit(url)
    return any(host.lower() in ("*", parts.hostname, parts.netloc.lower()) for host in hosts)


def check_name(url: str, allowed: Collection[str]) -> None:
    """Refuses early what needs no look-up. `public_addresses` is the guard."""
    host = urlsplit(url).hostname or ""
    try:
        private = not is_public(host)
    except ValueError:
        private = host.rstrip(".").rpartition(".")[2] == "localhost"
    if private and not is_allowed(url, allowed):
        raise UsageError(f"{host} is a private address.", REMEDY)


def public_addresses(host: str) -> list[str]:
    """What a name resolves to, or nothing if any of that is private. Raises OSError."""
    found = [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    return found if all(map(is_public, found)) else []
