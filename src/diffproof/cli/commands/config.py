"""`diffproof config`"""

from pathlib import Path

import click
import msgspec

from diffproof.app.options import Options
from diffproof.app.setup.configuration import load_here
from diffproof.cli.display import say, say_json, say_table
from diffproof.cli.options import config_option, json_option
from diffproof.core.config import KEYS
from diffproof.core.errors import UsageError, unknown_name
from diffproof.core.settings import describe


class WithSettings(click.Group):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Settings"):
            formatter.write_dl([(key, describe(key)) for key in KEYS])


def _complete_keys(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    return [key for key in KEYS if key.startswith(typed)]


key_argument = click.argument("key", shell_complete=_complete_keys)


@click.group(cls=WithSettings, invoke_without_command=True)
@config_option
@json_option
@click.pass_context
def command(ctx: click.Context, config: Path | None, output: str) -> None:
    """Show each setting with its origin, or change your own."""
    ctx.obj = Options(config_file=config)
    if config and ctx.invoked_subcommand in ("set", "unset"):
        problem = f"`config {ctx.invoked_subcommand}` changes only your own config."
        raise UsageError(problem, f"Drop --config, or edit {config}.")
    if ctx.invoked_subcommand:
        return
    loaded = load_here(Path.cwd(), ctx.obj)
    values = msgspec.to_builtins(loaded.settings)
    origins = dict.fromkeys(KEYS, "default") | loaded.origins
    if output == "json":
        say_json({key: {"value": values[key], "origin": origins[key]} for key in KEYS})
    else:
        rows = [(key, _shown(values[key]), origins[key]) for key in KEYS]
        say_table(("Setting", "Value", "From"), rows)
    for notice in loaded.notices:
        say(notice, err=True)


@command.command("get")
@key_argument
@click.pass_obj
def get(options: Options, key: str) -> None:
    """Print the value in force."""
    if key not in KEYS:
        raise unknown_name("setting", key, KEYS)
    say(_shown(msgspec.to_builtins(load_here(Path.cwd(), options).settings)[key]))


@command.command("set", context_settings={"ignore_unknown_options": True})
@key_argument
@click.argument("value")
def set_(key: str, value: str) -> None:
    """Set a value in your own config. Lists take commas; tables take `roles.judge.model`."""
    from diffproof.app.setup.user_config import set_value

    say(f"Set {key} in {set_value(key, value)}.")


@command.command("unset")
@key_argument
def unset(key: str) -> None:
    """Remove a value from your own config."""
    from diffproof.app.setup.user_config import unset_value

    say(f"Removed {key} from {unset_value(key)}.")


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(_settings_in(value))
    if isinstance(value, list | tuple):
        return ", ".join(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _settings_in(table: dict[str, object], prefix: str = "") -> list[str]:
    pairs = []
    for key, value in table.items():
        if isinstance(value, dict):
            pairs += _settings_in(value, f"{prefix}{key}.")
        elif value is not None:
            pairs.append(f"{prefix}{key}={_shown(value)}")
    return pairs
