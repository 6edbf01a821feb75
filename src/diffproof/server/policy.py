"""What an installation or a repository may set. It is stored as JSON: only add fields."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace
from sqlalchemy import Connection

from diffproof.app.setup.configuration import check_names
from diffproof.core.chat import Role
from diffproof.core.config import KEYS, Layer, resolve
from diffproof.core.errors import UsageError
from diffproof.core.model_settings import Price
from diffproof.core.settings import CAPS
from diffproof.server.delegation.policy import CiPolicy, RunnerPolicy
from diffproof.store import tenants
from diffproof.store.tenants import Place

# Nothing here names a program, a folder or a server.
REVIEW_KEYS = CAPS | {
    *("mode", "level", "ignore", "enabled_tools", "disabled_tools", "fail_on", "min_score"),
    *("judge_threshold", "context_tokens", "memory", "lenses", "enhance", "prove"),
}
Tokens = Annotated[int, Meta(ge=1024, le=100_000_000)]
Short = Annotated[str, Meta(max_length=2000)]


class Provider(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One model of a chain. The first does the work, and the others are tried in turn."""

    model: Short  # PROVIDER:NAME
    base_url: Short | None = None
    key: Short | None = None  # Never shown. Null keeps the stored one, and "" removes it.
    has_key: bool = False
    roles: tuple[Role, ...] = ()  # Those that it takes from the first.
    window: Tokens | None = None
    input_price: Price | None = None
    output_price: Price | None = None

    @property
    def provider(self) -> str:
        return self.model.partition(":")[0].strip().lower()

    @property
    def destination(self) -> str:
        """A key is stored under this, so it can never be sent anywhere else."""
        return f"{self.provider} {self.base_url or ''}"


class Approval(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    hold: tuple[Literal["failed", "incomplete", "needs_human"], ...] = ()
    timeout_hours: Annotated[float, Meta(gt=0, le=24 * 90)] = 72


class Policy(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A repository's sections replace its installation's; `review` is merged key by key."""

    review: dict[str, Any] = {}
    providers: Annotated[tuple[Provider, ...], Meta(max_length=10)] | None = None
    approval: Approval | None = None
    runner: RunnerPolicy | None = None
    ci: CiPolicy | None = None


def stored(db: Connection, place: Place) -> Policy:
    return msgspec.json.decode(tenants.policy(db, place), type=Policy)


def effective(db: Connection, place: Place) -> Policy:
    wide = stored(db, Place(place.installation))
    own = stored(db, place) if place.repository else Policy()
    sections = {name: value for name, value in asdict(own).items() if value is not None}
    return replace(wide, **sections | {"review": lowered(wide.review, own.review)})


def lowered(wide: dict[str, Any], narrow: dict[str, Any]) -> dict[str, Any]:
    """Settings merged so that a cap can only come down."""
    merged = wide | narrow
    for key in CAPS:
        if caps := [side[key] for side in (wide, narrow) if side.get(key) is not None]:
            merged[key] = min(caps)
    return merged


def checked_review(values: dict[str, Any]) -> dict[str, Any]:
    """Review settings, tidied, or an error that names the key."""
    for key in values.keys() & set(KEYS) - REVIEW_KEYS:
        raise UsageError(f"`{key}` is the operator's to set.", "For a model, use `providers`.")
    settings = resolve([Layer("the settings", values)]).settings
    check_names(settings)
    tidy = msgspec.to_builtins(settings)
    return {key: tidy[key] for key in values}
