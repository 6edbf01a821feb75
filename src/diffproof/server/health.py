"""How each thing that the server depends on is doing."""

import os
import shutil
import threading
import time
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from diffproof.app.models import model_name
from diffproof.core.errors import DiffproofError
from diffproof.core.limits import MB
from diffproof.core.redaction import redact
from diffproof.core.wording import count
from diffproof.llm.probe import probe
from diffproof.server.jobs import clones
from diffproof.server.service import Service
from diffproof.server.tenancy import Tenancy
from diffproof.store import admission
from diffproof.store.tenants import OWN
from diffproof.workspace import threads

LEAST_FREE_MB = 500
KEEP_SECONDS = 30  # Anyone may ask, so what is costly or leaves the machine is not done each time.


class Part(Struct, frozen=True, omit_defaults=True):
    status: Literal["ok", "off", "down"]  # "off": not configured, which is no fault.
    detail: str = ""


class Report(Struct, frozen=True):
    status: Literal["ok", "degraded", "down"]
    checks: dict[str, Part]


class Health:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._slow: dict[str, Part] = {}
        self._checked = 0.0
        self._lock = threading.Lock()

    def report(self) -> Report:
        # While GitHub hangs, one caller waits for it. The others get its last state.
        if time.time() > self._checked + KEEP_SECONDS and self._lock.acquire(blocking=False):
            try:
                slow = {"model": _model, "github": _github, "cache": _cache}
                self._slow = dict(zip(slow, threads.each(self._ask, slow.values()), strict=True))
                self._checked = time.time()
            finally:
                self._lock.release()
        quick = {"database": _database, "workers": _workers, "disk": _disk}
        checks = {name: self._ask(check) for name, check in quick.items()} | self._slow
        if checks["database"].status == "down":
            return Report("down", checks)
        faulty = any(part.status == "down" for part in checks.values())
        return Report("degraded" if faulty else "ok", checks)

    def ready(self) -> bool:
        return self._ask(_database).status == "ok"

    def _ask(self, check: Callable[[Service], Part]) -> Part:
        try:
            return check(self._service)
        except (DiffproofError, OSError) as error:
            return Part("down", redact(str(error)))


def _database(service: Service) -> Part:
    with service.store.reading() as db:
        admission.heartbeats(db)
        return Part("ok", db.dialect.name)


def _workers(service: Service) -> Part:
    with service.store.reading() as db:
        since = time.time() - service.settings.worker_timeout
        alive = sum(seen > since for seen in admission.heartbeats(db).values())
    return Part("ok" if alive else "down", count(alive, "worker"))


def _model(service: Service) -> Part:
    settings = Tenancy(service.operator, {}, {}).settings()
    if not model_name(settings):
        return Part("off", "No model is set.")
    probes = probe(settings)
    detail = redact(" ".join(f"{one.name}: {one.detail}" for one in probes))
    return Part("ok" if all(one.reachable for one in probes) else "down", detail)


def _github(service: Service) -> Part:
    if app := service.hub.app():
        return Part("ok", f"As the App {app.get('/app')['slug']}.")
    if not service.hub.has_token:
        return Part("off", "Neither an App nor GITHUB_TOKEN is set.")
    return Part("ok", f"As {service.hub.client(OWN).get('/user')['login']}.")


def _disk(service: Service) -> Part:
    folders = (service.store.subfolder(), clones.root())
    free = min(shutil.disk_usage(folder).free for folder in folders) // MB
    return Part("ok" if free >= LEAST_FREE_MB else "down", f"{free:,} MB free.")


def _cache(service: Service) -> Part:
    if not os.access(clones.root(), os.W_OK):
        return Part("down", f"{clones.root()} cannot be written to.")
    used = sum(clones.sizes().values()) // MB
    return Part("ok", f"{used:,} of {service.settings.clone_cache_mb:,} MB.")
