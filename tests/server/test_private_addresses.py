"""Only plain strings and our own loopback servers are used: nothing else is ever connected to."""

import socket

import pytest

from diffproof.core.settings import Settings
from diffproof.llm import addresses
from diffproof.llm.endpoints import PRIVATE_HOSTS
from diffproof.llm.probe import probe
from support.model_server import ModelServer

PRIVATE = "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1"
PRIVATE += " :: ::1 fe80::1 fd00::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"


def test_which_addresses_are_public():
    assert [address for address in PRIVATE.split() if addresses.is_public(address)] == []
    assert all(map(addresses.is_public, ["8.8.8.8", "2606:4700::1", "64:ff9b::808:808"]))


def reach(model, host, allowed=""):
    settings = Settings(model="openai:test", base_url=model.url.replace("127.0.0.1", host))
    return probe(settings, {PRIVATE_HOSTS: allowed})[0]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1", "2130706433"])
def test_a_name_is_judged_by_what_it_resolves_to(host):
    with ModelServer(lambda _: "") as model:
        assert "private address" in reach(model, host).detail


def test_the_operator_may_allow_a_host():
    with ModelServer(lambda _: "") as model:
        assert reach(model, "127.0.0.1", "other.test,127.0.0.1").reachable
        assert not reach(model, "127.0.0.1", "127.0.0.1:1").reachable


def test_the_connection_goes_to_the_address_that_was_checked(monkeypatch):
    real, asked = socket.getaddrinfo, []

    def resolve(host, *rest, **options):
        asked.append(host)
        return real("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(addresses, "is_public", lambda address: address == "127.0.0.1")
    with ModelServer(lambda _: "") as model:
        assert reach(model, "rebinding.test").reachable
    assert asked.count("rebinding.test") == 1
