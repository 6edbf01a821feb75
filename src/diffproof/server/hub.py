"""GitHub as the server sees it: through an App, or through one token."""

import threading
import time
from functools import lru_cache

import msgspec

from diffproof.core.errors import UsageError
from diffproof.github.apps import app_token, installation_token
from diffproof.github.client import Client
from diffproof.github.host import Host
from diffproof.github.manifest import AppCredentials
from diffproof.server import renames
from diffproof.server.settings import ServerSettings
from diffproof.server.vault import Vault
from diffproof.store import identities, jobs, tenants
from diffproof.store.access import Store
from diffproof.store.tenants import OWN, Place

# No repository has this key, so saving settings never touches what is kept here.
APP_PLACE = Place(OWN, "github app")
LOOK_AGAIN = 2  # Seconds, until an App has been made, perhaps through another process.
MOST_CLIENTS = 256


class Hub:
    def __init__(self, settings: ServerSettings, host: Host, store: Store, vault: Vault) -> None:
        self.host = host
        self._settings, self._store, self._vault = settings, store, vault
        self._made: AppCredentials | None = None
        self._looked = 0.0
        self._app: Client | None = None
        self._lock = threading.Lock()
        # A client keeps its connections and its token from one job to the next.
        self.client = lru_cache(MOST_CLIENTS)(self._client)

    def credentials(self) -> AppCredentials:
        """The variables' values, or else those of the App that was made here."""
        s = self._settings
        made = (None if s.github_app_id else self._stored()) or AppCredentials()
        return AppCredentials(
            id=s.github_app_id or made.id,
            slug=made.slug,
            private_key=s.github_private_key or made.private_key,
            webhook_secret=made.webhook_secret or s.github_webhook_secret or "",
            client_id=s.github_client_id or made.client_id,
            client_secret=s.github_client_secret or made.client_secret,
        )

    def keep(self, made: AppCredentials) -> None:
        sealed = self._vault.seal(OWN, msgspec.json.encode(made))
        with self._store.writing() as db:
            tenants.set_sealed(db, APP_PLACE, {"credentials": sealed})
        self._made = made

    @property
    def has_token(self) -> bool:
        return bool(self._settings.github_token)

    def app(self) -> Client | None:
        known = self.credentials()
        with self._lock:
            if known.id and not self._app:
                self._app = Client(self.host, app_token(known.id, known.private_key))
            return self._app

    def sync(self, installation: int) -> None:
        """Ask GitHub which repositories an installation has."""
        listed = self.client(installation).pages("/installation/repositories", "repositories")
        seen = list(map(renames.read, listed))
        with self._store.writing() as db:
            jobs.lock(db)
            before = identities.by_name(db, installation)
            for one in seen:
                if one.name not in before or before[one.name] != one.identity:
                    renames.host(db, installation, one)
            known = {repository.name for repository in tenants.repositories(db, installation)}
            tenants.drop(db, installation, known - {one.name for one in seen})

    def look_up(self, name: str) -> renames.Seen:
        """Through the token, which has no list of repositories. An old name leads to the new."""
        return renames.read(self.client(OWN).get(f"/repos/{name}"))

    def _client(self, installation: int) -> Client:
        if installation != OWN and (app := self.app()):
            return Client(self.host, installation_token(app, installation))
        if self._settings.local:
            from diffproof.app.options import Options
            from diffproof.app.pulls.connection import connect

            return connect(Options())
        if not self.has_token:
            raise UsageError(
                "The server has no access to this repository.",
                "Install the App on it, or set GITHUB_TOKEN.",
            )
        return Client(self.host, lambda: self._settings.github_token)

    def _stored(self) -> AppCredentials | None:
        if not self._made and time.time() > self._looked + LOOK_AGAIN:
            with self._store.reading() as db:
                sealed = tenants.sealed(db, APP_PLACE).get("credentials")
            if sealed:
                self._made = msgspec.json.decode(self._vault.open(OWN, sealed), type=AppCredentials)
            self._looked = time.time()
        return self._made
