import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from diffproof.core.errors import ModelError
from support.model_server import ModelServer
from support.pools import GOOD, ask


def self_signed():
    """A certificate for loopback, and its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    valid = now - timedelta(days=1), now + timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid)
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return certificate.public_bytes(pem) + key.private_bytes(
        pem, form, serialization.NoEncryption()
    )


def test_a_certificate_must_be_trusted(pool, tmp_path, monkeypatch):
    file = tmp_path / "server.pem"
    file.write_bytes(self_signed())
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(file)
    server = ModelServer(lambda _: GOOD)
    server._http.socket = tls.wrap_socket(server._http.socket, server_side=True)
    server.url = server.url.replace("http:", "https:")
    with server:
        with pytest.raises(ModelError, match="CERTIFICATE_VERIFY_FAILED"):
            ask(pool(server))
        monkeypatch.setenv("SSL_CERT_FILE", str(file))
        assert ask(pool(server)) == GOOD
    assert len(server.requests) == 1


def test_another_host_is_reached_through_the_proxy(serve, pool, monkeypatch):
    proxy = serve(GOOD)
    monkeypatch.setenv("http_proxy", proxy.root)
    monkeypatch.setenv("no_proxy", "")
    assert ask(pool(None, base_url="http://models.invalid/v1")) == GOOD
    assert proxy.requests[0].path == "http://models.invalid/v1/chat/completions"
