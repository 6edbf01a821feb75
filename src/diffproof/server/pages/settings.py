"""The settings page: a place's policy on a server, and the user's config on their own machine."""

from functools import cache
from typing import Any, get_args

import msgspec
from fastapi import APIRouter, Response
from msgspec.structs import replace

from diffproof.analyzers.outside import catalog
from diffproof.analyzers.registry import built_in_tools
from diffproof.app.delegated.profiles import ProfileName
from diffproof.core.chat import Role
from diffproof.core.config import DEFAULTS, PREFIX, from_text, items
from diffproof.core.settings import describe
from diffproof.engine.recipes import RECIPES
from diffproof.llm.probe import Probe, probe
from diffproof.server import configuring, policy
from diffproof.server.configuring import Owner
from diffproof.server.delegation.policy import CiJob, CiPolicy, RunnerPolicy
from diffproof.server.pages import preferences
from diffproof.server.pages.rendering import Fields, Visit, Visitor, onward, read, render
from diffproof.server.policy import Approval, Policy, Provider
from diffproof.store import tenants
from diffproof.store.tenants import OWN, Place
from diffproof.workspace.folders import config_file

router = APIRouter()
REVIEW_KEYS = (
    *("mode", "level", "prove", "enhance", "memory", "fail_on", "min_score", "judge_threshold"),
    *("budget_usd", "daily_budget_usd", "token_cap"),
)
MODEL_KEYS = ("model", "base_url", "fallback_models")
TOOL_KEYS = ("enabled_tools", "disabled_tools")
LONGEST_CHAIN = 10


@router.get("/settings")
def settings(visit: Visit, of: str = "") -> Response:
    page = _own() if visit.local else _hosted(visit, of)
    modes = {name: name for name in RECIPES}
    return visit.show("settings", modes=modes, tools=_tools(), describe=describe, **page)


@router.post("/settings")
def save(visit: Visit, fields: Fields, of: str = "") -> Response:
    if visit.local:
        before = _texts(preferences.in_file())
        typed = _typed(fields, (*REVIEW_KEYS, *MODEL_KEYS), before)
        preferences.save({key: text for key, text in typed.items() if text != before.get(key, "")})
        preferences.refresh(visit.service)
    else:
        stored = configuring.get(visit.service, visit.viewer, _owner(of)).settings
        changed = _changed(stored, fields)
        # An installation's form comes with the runner ticked. Leaving it so is not asking for one.
        if isinstance(_owner(of), int) and not stored.runner and changed.runner == RunnerPolicy():
            changed = replace(changed, runner=None)
        configuring.save(visit.service, visit.viewer, _owner(of), changed)
    return onward("/settings", of=of, done="saved")


@router.post("/settings/test")
def test_connection(visit: Visit, of: str = "") -> Response:
    probes: list[Probe] = (
        probe(preferences.in_force().settings)
        if visit.local
        else configuring.test_models(visit.service, visit.viewer, _owner(of))
    )
    return render(visit.request, "probes", probes=probes)


def _own() -> dict[str, Any]:
    origins = preferences.in_force().origins
    return {
        "of": "",
        "values": _texts(preferences.in_file()),
        "inherited": _texts(msgspec.to_builtins(DEFAULTS)),
        "overridden": {key: origin for key, origin in origins.items() if origin.startswith(PREFIX)},
        "file": config_file(),
        "may_write": True,
    }


def _hosted(visit: Visitor, of: str) -> dict[str, Any]:
    service, viewer = visit.service, visit.viewer
    installations = sorted(configuring.installations(service, viewer), key=lambda i: i.id == OWN)
    if not of and not installations:
        return {"of": None}
    of = of or f"installation:{installations[0].id}"
    owner = _owner(of)
    configured, wide = configuring.get(service, viewer, owner), Policy()
    if isinstance(owner, str):
        with service.store.reading() as db:
            place = tenants.place_of(db, viewer.project(db, owner).key)
            wide = policy.stored(db, Place(place.installation))
    inherited = policy.lowered(msgspec.to_builtins(DEFAULTS) | service.operator, wide.review)
    return {
        "of": of,
        "installations": installations,
        "projects": visit.projects(),
        "policy": configured.settings,
        "wide": wide,
        "roles": get_args(Role),
        "profiles": get_args(ProfileName),
        "values": _texts(configured.settings.review),
        "inherited": _texts({key: inherited[key] for key in (*REVIEW_KEYS, *TOOL_KEYS, "model")}),
        "overridden": {},
        "may_write": configured.may_write,
    }


def _owner(of: str) -> Owner:
    """`installation:NUMBER`, or a repository."""
    kind, _, number = of.partition(":")
    return int(number) if kind == "installation" and number.isdecimal() and len(of) < 32 else of


def _changed(stored: Policy, fields: dict[str, str]) -> Policy:
    """What the form does not show stays as it is."""
    typed = _typed(fields, REVIEW_KEYS, _texts(stored.review))
    review = {key: value for key, value in stored.review.items() if key not in typed}
    review |= {key: from_text(key, text) for key, text in typed.items() if text}
    rows = (_section(fields, f"provider{number}") for number in range(LONGEST_CHAIN))
    chain = tuple(_provider(row) for row in rows if row.get("model"))
    approval = _section(fields, "approval")
    held = approval | {"hold": items(approval.get("hold", ""))}
    return replace(
        stored,
        review=review,
        providers=chain or None,
        approval=read(held, Approval) if approval.get("own") else None,
        runner=RunnerPolicy(enabled="runner.enabled" in fields) if "runner.own" in fields else None,
        ci=_ci(fields) if "ci.own" in fields else None,
    )


def _ci(fields: dict[str, str]) -> CiPolicy:
    markings, setups = _section(fields, "ci"), _section(fields, "setup")
    rows = [
        {"profile": name, "marking": marking.replace("unmarked", ""), "setup": setups.get(name, "")}
        for name in get_args(ProfileName)
        if (marking := markings.get(name))
    ]
    return CiPolicy(jobs=tuple(read(row, CiJob) for row in rows))


def _provider(row: dict[str, str]) -> Provider:
    entry = read(row | {"roles": items(row.get("roles", ""))}, Provider)
    return replace(entry, key="") if "forget" in row and not entry.key else entry


def _typed(fields: dict[str, str], keys: tuple[str, ...], before: dict[str, str]) -> dict[str, str]:
    """The text of each setting in the form, the lists of tools included."""
    typed = {key: fields[key].strip() for key in keys if key in fields}
    chosen = _section(fields, "tool")
    for key in TOOL_KEYS:
        kept = [name for name in items(before.get(key, "")) if chosen.get(name, key) == key]
        added = [name for name, choice in chosen.items() if choice == key]
        typed[key] = ", ".join(dict.fromkeys(kept + added))
    return typed


def _section(fields: dict[str, str], name: str) -> dict[str, str]:
    named = ((key.partition("."), text) for key, text in fields.items())
    return {key: text.strip() for (start, _, key), text in named if start == name}


def _texts(values: dict[str, Any]) -> dict[str, str]:
    """Settings as they are typed."""

    def text(value: Any) -> str:
        if isinstance(value, list | tuple):
            return ", ".join(map(str, value))
        if isinstance(value, bool | float):
            return str(value).lower().removesuffix(".0")
        return str(value)

    return {key: text(value) for key, value in values.items() if value is not None}


@cache
def _tools() -> dict[str, tuple[str, str]]:
    """What each checks, and whether it is here."""
    outside = {
        tool.name: (tool.checks, "installed" if tool.installed else "not installed")
        for tool in catalog.listing(DEFAULTS, None)
    }
    return {name: (checks, "built in") for name, checks in built_in_tools().items()} | outside
