"""The settings, keys and daily caps that one job runs with."""

import os
from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection

from diffproof.app.options import Options
from diffproof.core.config import DEFAULTS, Layer, resolve
from diffproof.core.errors import BudgetError
from diffproof.core.settings import CAPS, Settings
from diffproof.llm.endpoints import PRIVATE_HOSTS
from diffproof.llm.prices import MICROS
from diffproof.server import policy
from diffproof.server.policy import Policy, Provider
from diffproof.server.service import Service
from diffproof.store import spending, tenants
from diffproof.store.access import Store, StoreError
from diffproof.store.tenants import Place

MODEL_KEYS = ("model", "base_url", "fallback_models", "models", "roles")
SERVER = "server"
DAILY = "daily_budget_usd"


class Tenancy(Struct, frozen=True):
    values: dict[str, Any]
    keys: Mapping[str, str]
    caps: dict[str, float | None]  # The daily one of each account that is charged.

    def settings(self) -> Settings:
        return resolve([Layer("the settings", self.values)]).settings


def operator_caps(service: Service) -> dict[str, Any]:
    return {key: service.operator.get(key, getattr(DEFAULTS, key)) for key in CAPS}


def tenancy_of(service: Service, db: Connection, place: Place) -> Tenancy:
    chosen, operator = policy.effective(db, place), service.operator | operator_caps(service)
    values = policy.lowered(operator, chosen.review)
    wide = policy.lowered(operator, policy.stored(db, Place(place.installation)).review)
    caps = {installation_account(place.installation): wide[DAILY]}
    if not chosen.providers:
        return Tenancy(values, os.environ, caps | {SERVER: operator[DAILY]})
    # With its own models, a tenant gets none of the operator's keys, and spends none of its money.
    sealed = tenants.sealed(db, Place(place.installation)) | tenants.sealed(db, place)
    keys = {PRIVATE_HOSTS: ",".join(service.settings.private_hosts)}
    for number, entry in enumerate(chosen.providers, 1):
        if value := sealed.get(entry.destination):
            keys[_variable(number)] = service.vault.open(place.installation, value).decode()
    own = {key: value for key, value in values.items() if key not in MODEL_KEYS}
    return Tenancy(own | model_values(chosen, keys), keys, caps)


def model_values(chosen: Policy, keys: Mapping[str, str]) -> dict[str, Any]:
    chain = chosen.providers or ()
    described = {e.model: _facts(e, _variable(n), keys) for n, e in enumerate(chain, 1)}
    return {
        "model": chain[0].model if chain else None,
        "fallback_models": [entry.model for entry in chain[1:]],
        "models": described,
        "roles": {role: {"model": entry.model} for entry in chain for role in entry.roles},
    }


def options_for(
    service: Service, place: Place, job_id: str, *accounts: str, **more: Any
) -> Options:
    """`accounts` are charged beside the usual ones."""
    with service.store.reading() as db:
        tenancy = tenancy_of(service, db, place)
        before = spending.spent(db, job_account(job_id)) / MICROS
        used = {"budget_usd": before, "token_cap": spending.spent(db, token_account(job_id))}
    # An attempt that died has used up part of the review's caps.
    values = tenancy.values | {cap: max(tenancy.values[cap] - used[cap], 0) for cap in used}
    caps = tenancy.caps | dict.fromkeys([job_account(job_id), *accounts])
    return Options(
        interface="server",
        operator=values,
        keys=tenancy.keys,
        ledger=SharedLedger(service.store, f"repository {place.repository}", caps),
        store=service.store,
        **more,
    )


def job_account(job_id: str) -> str:
    return f"job {job_id}"


def token_account(job_id: str) -> str:
    return f"tokens of job {job_id}"


def installation_account(installation: int) -> str:
    return f"installation {installation}"


class SharedLedger:
    """An `llm.ledger.Ledger`. A review's own limit is its repository's; wider caps hold too."""

    def __init__(self, store: Store, account: str, caps: Mapping[str, float | None]) -> None:
        self._store, self._account = store, account
        self._wider = {
            name: cap if cap is None else int(min(cap, 1e9) * MICROS) for name, cap in caps.items()
        }
        self._limit = 0

    def spent(self, day: str) -> int:
        """So much that the last limit, less this, is the room in the fullest account."""
        limits = self._wider | {self._account: self._limit}
        try:
            with self._store.reading() as db:
                rooms = [
                    limit - spending.spent(db, account, day)
                    for account, limit in limits.items()
                    if limit is not None
                ]
        except StoreError as error:
            raise BudgetError("The daily cap cannot be checked.", "Try again.") from error
        return self._limit - min(rooms)

    def add(self, day: str, amount: int, limit: int | None = None) -> bool:
        limits = self._wider | {self._account: limit}
        self._limit = self._limit if limit is None else limit
        try:
            with self._store.writing() as db:
                # Without a limit, this settles a call that was made, whatever it cost.
                return spending.charge(
                    db, day, amount, dict.fromkeys(limits) if limit is None else limits
                )
        except StoreError as error:
            if limit is None:
                return True
            raise BudgetError("The daily cap cannot be checked.", "Try again.") from error


def _variable(number: int) -> str:
    return f"the key of provider {number}"


def _facts(entry: Provider, variable: str, keys: Mapping[str, str]) -> dict[str, Any]:
    names = ("base_url", "window", "input_price", "output_price")
    facts = {name: getattr(entry, name) for name in names}
    return facts | {"api_key_env": variable if variable in keys else None}
