"""Change the user's own config file, keeping its comments."""

from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from diffproof.app.setup.configuration import check_names, parse_toml, read_file
from diffproof.core.config import KEYS, TABLES, Layer, checked, from_text, resolve
from diffproof.core.errors import UsageError, unknown_name
from diffproof.workspace.files import write_whole
from diffproof.workspace.folders import config_file


def set_value(key: str, text: str) -> Path:
    *tables, name = _path(key)
    document = _read()
    value = (
        _typed(text)
        if tables
        else checked(Layer("the command line", {name: from_text(name, text)}))[name]
    )
    table: MutableMapping[str, Any] = document
    for part in tables:
        table = table.setdefault(part, {})
    table[name] = msgspec.to_builtins(value)
    settings = resolve([Layer("your config", document.unwrap())]).settings
    check_names(settings)
    if name in ("model", "base_url", "fallback_models"):
        from diffproof.app.models import check_models

        check_models(settings)
    return _write(document)


def unset_value(key: str) -> Path:
    """Takes any key in the file, so that it can remove a misspelt one."""
    document = _read()
    *tables, name = [key] if key in document else _path(key)
    table: MutableMapping[str, Any] = document
    for part in tables:
        table = table.get(part, {})
    if name not in table:
        raise UsageError(f"`{key}` is not set in {config_file()}.", "See `diffproof config`.")
    del table[name]
    return _write(document)


def _path(key: str) -> list[str]:
    """`models.openai:gpt-4.1.window` has three parts: a name in the middle may hold dots."""
    first, _, rest = key.partition(".")
    if first not in KEYS or (rest and first not in TABLES):
        raise unknown_name("setting", key, KEYS)
    middle, _, last = rest.rpartition(".")
    return [part for part in (first, middle.strip('"'), last) if part]


def _typed(text: str) -> object:
    """A number, a boolean or a list where the text is one in TOML; otherwise the text."""
    try:
        return parse_toml(f"value = {text}", "")["value"]
    except UsageError:
        return text


def _read() -> tomlkit.TOMLDocument:
    file = config_file()
    text = read_file(file) if file.is_file() else ""
    parse_toml(text, str(file))
    return tomlkit.parse(text)


def _write(document: tomlkit.TOMLDocument) -> Path:
    write_whole(config_file(), tomlkit.dumps(document).encode())
    return config_file()
