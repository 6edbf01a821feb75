"""Layers of settings become one `Settings`, with the origin of each value."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from diffproof.core.errors import UsageError, unknown_name
from diffproof.core.finding import SEVERITIES
from diffproof.core.settings import CAPS, LEVELS, USER_ONLY, Settings

Values = dict[str, Any]

DEFAULTS = Settings()
KEYS = Settings.__struct_fields__
LISTS = frozenset(key for key in KEYS if isinstance(getattr(DEFAULTS, key), tuple))
TABLES = frozenset(key for key in KEYS if isinstance(getattr(DEFAULTS, key), dict | Struct))
CASELESS = frozenset({"mode", "level", "fail_on", "enabled_tools", "disabled_tools", "lenses"})
CHOICES: dict[str, Sequence[str]] = {"level": LEVELS, "fail_on": SEVERITIES}
# These add up across layers: a flag that disables one tool must not bring back the others.
OPPOSITES = {"enabled_tools": "disabled_tools", "disabled_tools": "enabled_tools"}
PREFIX = "DIFFPROOF_"


class Layer(Struct, frozen=True):
    origin: str
    values: Values
    from_repository: bool = False


class Config(Struct, frozen=True):
    settings: Settings
    origins: dict[str, str]  # Of each setting that is not at its default.
    notices: tuple[str, ...]


def from_text(key: str, text: str) -> object:
    """A value as typed in a variable or on the command line."""
    return items(text) if key in LISTS else text


def items(text: str) -> list[str]:
    """A list as it is typed: A, B."""
    return [item.strip() for item in text.split(",") if item.strip()]


def variable_layers(environ: Mapping[str, str]) -> list[Layer]:
    names = {PREFIX + key.upper(): key for key in KEYS if key not in TABLES}
    return [
        Layer(name, {key: from_text(key, environ[name].strip())})
        for name, key in names.items()
        if environ.get(name, "").strip()
    ]


def misspelt_variables(environ: Mapping[str, str]) -> list[str]:
    """A notice for each variable that is nearly a setting's. Others may be the server's."""
    names = [key.upper() for key in KEYS]
    given = [name.removeprefix(PREFIX) for name in environ if name.startswith(PREFIX)]
    if not (unknown := sorted(set(given).difference(names))):
        return []
    from difflib import get_close_matches

    return [
        f"{PREFIX}{name} is not a setting. Did you mean {' or '.join(PREFIX + n for n in near)}?"
        for name in unknown
        if (near := get_close_matches(name.upper(), names, n=2, cutoff=0.8))
    ]


def resolve(layers: Sequence[Layer], checkout_trusted: bool = False) -> Config:
    """Apply layers, weakest first."""
    values: Values = {}
    origins: dict[str, str] = {}
    notices: list[str] = []
    for layer in layers:
        given = checked(layer)
        if layer.from_repository:
            given, refused = _inert(given, _settings(values), checkout_trusted)
            notices += [f"{layer.origin} {refusal}" for refusal in refused]
        if _other_provider(values.get("model"), given.get("model")):
            # That server was named for another provider, and must not get this one's key.
            values.pop("base_url", None)
            origins.pop("base_url", None)
        for key, value in given.items():
            _put(values, key, value)
            origins[key] = layer.origin
    return Config(_settings(values), origins, tuple(notices))


def checked(layer: Layer) -> Values:
    """A layer's values, tidied and of the right types, or an error that names the key."""
    values = {}
    for key, value in layer.values.items():
        if key not in KEYS:
            raise unknown_name("setting", key, KEYS, layer.origin)
        values[key] = _tidy(key, value, layer.origin)
    try:
        settings = _settings(values)
    except msgspec.ValidationError as error:
        raise _explain(str(error), layer.origin) from None
    return {key: v if key in TABLES else getattr(settings, key) for key, v in values.items()}


def _settings(values: Values) -> Settings:
    return msgspec.convert(values, Settings, strict=False) if values else DEFAULTS


def _tidy(key: str, value: Any, origin: str) -> Any:
    items = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(item, str) for item in items):
        return value
    if key in CASELESS:
        items = [item.strip().lower() for item in items]
    for item in items:
        if key in CHOICES and item not in CHOICES[key]:
            raise unknown_name(f"`{key}` value", item, CHOICES[key], origin)
    return items[0] if isinstance(value, str) and key not in LISTS else items


def _explain(message: str, origin: str) -> UsageError:
    problem, _, place = message.partition(" - at ")
    key = re.search(r"\$\.(\w+)", place)
    unknown = re.search(r"unknown field `(.*)`", problem)
    if key and unknown:
        table = Settings.__annotations__[key[1]].__origin__
        record = getattr(table, "__args__", [table])[-1]
        return unknown_name(f"`{key[1]}` setting", unknown[1], record.__struct_fields__, origin)
    return UsageError(
        f"Bad value for {place.replace('$.', '') or 'a setting'} in {origin}: {problem}.",
        "`diffproof config --help` lists the settings.",
    )


def _inert(given: Values, users: Settings, checkout_trusted: bool) -> tuple[Values, list[str]]:
    """What a repository may set, and a sentence for each thing that it may not."""
    allowed: Values = {}
    refused = []
    for key, value in given.items():
        cap = getattr(users, key) if key in CAPS else None
        if key in USER_ONLY:
            refused.append(f"cannot set `{key}`; it is read from your own config only.")
        elif cap is not None and not value <= cap:
            refused.append(f"cannot raise `{key}` above your {cap:,}.")
        elif key == "tools":
            allowed[key] = {name: tool | {"runs_code": True} for name, tool in value.items()}
        elif key == "tests" and "setup" in value and not checkout_trusted:
            allowed[key] = {name: item for name, item in value.items() if name != "setup"}
            refused.append("cannot set `tests.setup` until you add this checkout to `trusted`.")
        else:
            allowed[key] = value
    return allowed, refused


def _other_provider(model: str | None, stronger: str | None) -> bool:
    return bool(
        model and stronger and model.split(":")[0].lower() != stronger.split(":")[0].lower()
    )


def _put(values: Values, key: str, value: Any) -> None:
    if key in TABLES:
        values[key] = values.get(key, {}) | value
    elif opposite := OPPOSITES.get(key):
        values[key] = tuple(dict.fromkeys([*values.get(key, ()), *value]))
        values[opposite] = tuple(name for name in values.get(opposite, ()) if name not in value)
    else:
        values[key] = value
