"""AES-256-GCM under a key that is derived for each installation.

A sealed value is a format byte, four bytes that name the master key, a nonce and the ciphertext.
"""

import hashlib
import hmac
import os
from collections.abc import Sequence
from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from diffproof.core.errors import DiffproofError
from diffproof.server.settings import ServerSettings
from diffproof.store import jobs, sealed, tenants
from diffproof.store.access import Store
from diffproof.store.tenants import OWN, Place
from diffproof.workspace.files import write_whole

HEADER, NONCE = 5, 12
WITNESS = Place(OWN, "key check")


class Unreadable(DiffproofError):
    def __init__(self) -> None:
        super().__init__(
            "The database holds values that were sealed with another ENCRYPTION_KEY.",
            "Set that key again, or list it in ENCRYPTION_KEY_PREVIOUS.",
        )


class Vault:
    """Seals with the first key, and opens with any."""

    def __init__(self, keys: Sequence[bytes]) -> None:
        self._keys = {b"\x01" + hashlib.sha256(key).digest()[: HEADER - 1]: key for key in keys}
        self._current = next(iter(self._keys))

    def seal(self, installation: int, data: bytes) -> bytes:
        header, nonce = self._current, os.urandom(NONCE)
        return header + nonce + self._cipher(header, installation).encrypt(nonce, data, header)

    def open(self, installation: int, value: bytes) -> bytes:
        header, nonce, rest = value[:HEADER], value[HEADER:][:NONCE], value[HEADER + NONCE :]
        with suppress(KeyError, InvalidTag, ValueError):
            return self._cipher(header, installation).decrypt(nonce, rest, header)
        raise Unreadable

    def label(self, secret: str) -> str:
        """A short public name for a secret, against which no guess at it can be checked."""
        return hmac.new(self._keys[self._current], secret.encode(), "sha256").hexdigest()[:6]

    def check(self, store: Store) -> None:
        with store.reading() as db:
            if sealed.prefixes(db, HEADER) - set(self._keys):
                raise Unreadable

    def rotate(self, store: Store) -> int:
        """Seal again all that an earlier key sealed. Returns how many values that was."""

        def renew(installation: int, value: bytes) -> bytes | None:
            if value[:HEADER] == self._current or value[:HEADER] not in self._keys:
                return None
            return self.seal(installation, self.open(installation, value))

        with store.writing() as db:
            return sealed.rewrite(db, renew)

    def _cipher(self, header: bytes, installation: int) -> AESGCM:
        purpose = f"diffproof installation {installation}".encode()
        return AESGCM(HKDF(SHA256(), 32, salt=None, info=purpose).derive(self._keys[header]))


def open_vault(settings: ServerSettings, store: Store) -> Vault:
    """Without ENCRYPTION_KEY, a random key is kept in a file that only this user can read."""
    file = store.subfolder() / "encryption.key"
    keys = [key for key in (settings.encryption_key, *settings.encryption_key_previous) if key]
    with store.writing():  # Two processes that start together must not make a key each.
        if not keys and not file.exists():
            write_whole(file, os.urandom(32).hex().encode())
    keys += [file.read_text()] if file.exists() else []
    vault = Vault([bytes.fromhex(key) for key in keys])
    vault.check(store)
    with store.writing() as db:
        # On a shared database, a process with another key must not start and take our jobs.
        if db.dialect.name == "postgresql":
            jobs.lock(db)
            if not tenants.sealed(db, WITNESS):
                tenants.set_sealed(db, WITNESS, {"witness": vault.seal(OWN, b"")})
    return vault
