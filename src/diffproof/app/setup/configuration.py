"""Read each place that settings come from."""

import os
from pathlib import Path

from msgspec.structs import replace

from diffproof.analyzers.registry import built_in_tools, check_tool_names
from diffproof.app.options import Options
from diffproof.core.config import (
    Config,
    Layer,
    Values,
    misspelt_variables,
    resolve,
    variable_layers,
)
from diffproof.core.errors import UsageError, not_utf8, unknown_name
from diffproof.core.limits import MAX_CONFIG_BYTES, has_deep_key
from diffproof.core.settings import Settings, trusts
from diffproof.workspace.folders import config_file
from diffproof.workspace.policy import Folder, Policy
from diffproof.workspace.repository import Repository, find_repository
from diffproof.workspace.tree import decode

REPOSITORY_FILE = ".diffproof.toml"


def load(policy: Policy, repository: Repository | None, options: Options) -> Config:
    if options.operator is None:
        own = [_file_layer(config_file())] if config_file().is_file() else []
        variables = variable_layers(os.environ)
    else:
        own, variables = [Layer("the server's settings", options.operator)], []
    named = options.config_file
    project = [_file_layer(named)] if named else _repository_layers(policy)
    flags = [Layer("the command line", options.flags)] if options.flags else []
    users = resolve(own + variables + flags).settings
    trusted = trusts(users, repository.root if repository else None)
    config = resolve(own + project + variables + flags, trusted)
    check_names(config.settings)
    if options.operator is None:
        config = replace(config, notices=(*config.notices, *misspelt_variables(os.environ)))
    return config if trusted or named else _without_networked(config, users)


def _without_networked(config: Config, users: Settings) -> Config:
    """A networked tool sends the names of dependencies out, so only the user may turn it on."""
    settings = config.settings
    theirs = set(settings.enabled_tools).difference(users.enabled_tools, built_in_tools())
    if not theirs:
        return config
    from diffproof.analyzers.outside.catalog import load as load_tool

    refused = sorted(name for name in theirs if load_tool(name, settings).networked)
    kept = tuple(name for name in settings.enabled_tools if name not in refused)
    notices = [f"The repository cannot enable {name}, which uses the network." for name in refused]
    return Config(
        replace(settings, enabled_tools=kept), config.origins, (*config.notices, *notices)
    )


def load_here(folder: Path, options: Options) -> Config:
    """The settings for a folder, inside a repository or not."""
    repository = find_repository(folder)
    return load(Folder(repository.root if repository else folder.resolve()), repository, options)


def load_own(options: Options) -> Config:
    """The user's own settings, with no repository's."""
    return load(Folder(Path(os.devnull)), None, options)


def check_names(settings: Settings) -> None:
    check_tool_names(settings)
    if settings.mode not in (None, "quick"):
        from diffproof.engine.recipes import RECIPES

        if settings.mode not in RECIPES:
            raise unknown_name("mode", settings.mode or "", RECIPES)


def parse_toml(text: str, name: str) -> Values:
    import tomllib

    if len(text) > MAX_CONFIG_BYTES:
        raise UsageError(f"{name} is over 1 MB.", "Use globs in place of long lists.")
    if "\0" in text:
        raise not_utf8(name)
    if has_deep_key(text):
        raise UsageError(f"{name} has a key of over 30 parts.", "Correct the file.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name} is not valid TOML: {error}.", "Correct the file.") from None


def read_file(file: Path) -> str:
    try:
        return decode(file.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.", "Check the path.") from None


def _file_layer(file: Path) -> Layer:
    values = parse_toml(read_file(file), str(file))
    table = _our_table(values, str(file))
    return Layer(str(file), table or ({} if file.name == "pyproject.toml" else values))


def _repository_layers(policy: Policy) -> list[Layer]:
    if (text := policy.text(REPOSITORY_FILE)) is not None:
        values = parse_toml(text, REPOSITORY_FILE)
        values = _our_table(values, REPOSITORY_FILE) or values
        return [Layer(REPOSITORY_FILE, values, from_repository=True)]
    # A broken pyproject.toml with no table of ours is something to review, not a usage error.
    if "tool.diffproof" in (text := policy.text("pyproject.toml") or ""):
        values = _our_table(parse_toml(text, "pyproject.toml"), "pyproject.toml")
        return [Layer("pyproject.toml", values, from_repository=True)]
    return []


def _our_table(values: Values, name: str) -> Values:
    tools = values.get("tool")
    table = tools.get("diffproof", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise UsageError(f"`tool.diffproof` in {name} is not a table.", "Write [tool.diffproof].")
    return table
