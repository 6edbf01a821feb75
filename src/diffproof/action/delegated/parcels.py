"""What passes between jobs. All who may read the repository can download it, so it is encrypted."""

import hmac
import os
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from diffproof.core.errors import ToolError, UsageError
from diffproof.core.limits import MB

KEY_VARIABLE = "DIFFPROOF_RUNNER_KEY"
MAX_BYTES = 1024 * MB
NONCE = 12


class Parcels:
    """AES-256-GCM, under a key of its own for each run and name."""

    def __init__(self, folder: Path, run: str) -> None:
        # Taken out, so that no program that we start inherits it.
        self._secret = os.environ.pop(KEY_VARIABLE, "").strip().encode()
        self._folder, self._run = folder, run
        if len(self._secret) < 32:
            raise UsageError(
                f"The secret {KEY_VARIABLE} is missing, or shorter than 32 characters.",
                "Set it in the runner's repository to the output of `openssl rand -hex 32`.",
            )

    def write(self, name: str, data: bytes) -> None:
        if len(data) > MAX_BYTES:
            raise ToolError("The repository is over 1 GB, which is too large for a runner.")
        nonce = os.urandom(NONCE)
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / name).write_bytes(nonce + self._cipher(name).encrypt(nonce, data, None))

    def read(self, name: str) -> bytes:
        try:
            data = (self._folder / name).read_bytes()
            return self._cipher(name).decrypt(data[:NONCE], memoryview(data)[NONCE:], None)
        except (FileNotFoundError, InvalidTag, ValueError):
            raise ToolError(f"An earlier job of the run left no usable `{name}`.") from None

    def _cipher(self, name: str) -> AESGCM:
        return AESGCM(hmac.digest(self._secret, f"{self._run} {name}".encode(), "sha256"))
