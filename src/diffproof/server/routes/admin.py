"""The config view, the audit log and key rotation."""

from typing import Annotated, Any

import msgspec
from fastapi import Query
from msgspec import Struct

from diffproof.core.redaction import redact_all
from diffproof.server.access import Server, Who
from diffproof.server.api import MOST, Api, Size
from diffproof.server.settings import masked, without_password
from diffproof.server.tenancy import Tenancy
from diffproof.store import audit

api = Api("admin")


class ConfigView(Struct, frozen=True):
    server: dict[str, Any]
    review: dict[str, Any]


class Rotated(Struct, frozen=True):
    resealed: int


@api.route("GET /config")
def get_config(service: Server, viewer: Who) -> ConfigView:
    """The operator's settings, with secrets masked. For admins."""
    viewer.need_admin()
    review = msgspec.to_builtins(Tenancy(service.operator, {}, {}).settings())
    return redact_all(ConfigView(masked(service.settings), without_password(review)))


@api.route("GET /audit")
def list_audit(
    service: Server,
    viewer: Who,
    before: Annotated[int | None, Query(ge=1, le=MOST)] = None,
    size: Size = 50,
) -> list[audit.Entry]:
    """Who did what, newest first."""
    with service.store.reading() as db:
        return audit.page(db, viewer.scope, before, size)


@api.route("POST /keys/rotate")
def rotate(service: Server, viewer: Who) -> Rotated:
    """Seal with ENCRYPTION_KEY all that an earlier key sealed. For admins."""
    viewer.need_admin()
    resealed = service.vault.rotate(service.store)
    with service.store.writing() as db:
        audit.add(db, viewer.name, "rotated the key", detail=f"{resealed} values")
    return Rotated(resealed)
