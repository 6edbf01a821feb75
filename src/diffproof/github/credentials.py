"""The user's token: where it is looked for, and where `login` keeps it."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct

from diffproof.core.errors import UsageError
from diffproof.github.host import Host
from diffproof.workspace import process
from diffproof.workspace.files import write_whole
from diffproof.workspace.folders import APP, config_file

VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN")
KEYRING = "the system keyring"


class Credential(Struct, frozen=True):
    token: str
    source: str

    def __repr__(self) -> str:
        return f"Credential(source={self.source!r})"


def checked(token: str, source: str) -> Credential:
    if not re.fullmatch(r"[!-~]+", token.strip()):
        raise UsageError(
            f"The token from {source} is not one word of plain letters and digits.",
            "Copy it again. `diffproof login --with-token` replaces a stored one.",
        )
    return Credential(token.strip(), source)


def find(host: Host) -> Credential | None:
    for name in VARIABLES:
        if os.environ.get(name, "").strip():
            return checked(os.environ[name], name)
    return _stored(host) or _from_gh(host)


def store(host: Host, token: str) -> str:
    """Keep a token, and say where."""
    import keyring

    file = _file(host)
    with suppress(keyring.errors.KeyringError):
        keyring.set_password(APP, host.name, token)
        if keyring.get_password(APP, host.name) == token:  # The null backend forgets silently.
            file.unlink(missing_ok=True)
            return KEYRING
    try:
        write_whole(file, token.encode())
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.") from error
    return str(file)


def forget(host: Host) -> bool:
    """Remove the stored token, and say whether there was one."""
    import keyring

    existed = _file(host).exists() or _stored(host) is not None  # The file may be damaged.
    _file(host).unlink(missing_ok=True)
    with suppress(keyring.errors.KeyringError):
        keyring.delete_password(APP, host.name)
    return existed


def _file(host: Host) -> Path:
    return config_file().parent / "tokens" / quote(host.name, safe="")


def _stored(host: Host) -> Credential | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return checked(_file(host).read_text("utf-8-sig", "replace"), str(_file(host)))
    import keyring

    with suppress(keyring.errors.KeyringError):
        if token := keyring.get_password(APP, host.name):
            return checked(token, KEYRING)
    return None


def _from_gh(host: Host) -> Credential | None:
    if not shutil.which("gh"):
        return None
    found = process.run(["gh", "auth", "token", "--hostname", host.name], timeout=20)
    token = found.stdout.decode(errors="replace").strip()
    return checked(token, "`gh auth token`") if token and not found.returncode else None
