"""Flags that several commands share."""

import os
from collections.abc import Callable
from functools import reduce, wraps
from pathlib import Path
from typing import Any

import click

from diffproof.app.options import QUICK, Options
from diffproof.core.config import from_text
from diffproof.core.errors import UsageError, not_utf8
from diffproof.core.settings import LEVELS, describe

Command = Callable[..., Any]
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _load_variables(ctx: click.Context, param: click.Parameter, file: Path | None) -> None:
    if file and not ctx.resilient_parsing:
        from dotenv import dotenv_values

        try:
            values = dotenv_values(file, encoding="utf-8-sig", interpolate=False)
        except UnicodeError:
            raise not_utf8(str(file)) from None
        for name, value in values.items():
            os.environ.setdefault(name, value or "")


def _complete_modes(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    from diffproof.engine.recipes import RECIPES

    return [mode for mode in RECIPES if mode.startswith(typed)]


def choice(*names: str) -> "click.Choice[str]":
    return click.Choice(names, case_sensitive=False)


def stacked(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: reduce(lambda inner, outer: outer(inner), decorators[::-1], command)


env_file_option = click.option(
    "--env-file",
    type=FILE,
    is_eager=True,
    expose_value=False,
    callback=_load_variables,
    help="Load variables, such as API keys, from this file.",
)
config_option = click.option(
    "--config", type=FILE, help="Use this file in place of the repository's."
)
plain_option = click.option("--plain", is_flag=True, help="No colour and no live progress.")
json_option = click.option(
    "--output", type=choice("text", "json"), default="text", help="The form of the result."
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")

# Each is named after the setting that it overrides; None means that it was not given.
SETTING_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "mode": ("--mode", {"metavar": "NAME", "shell_complete": _complete_modes}),
    "level": ("--level", {"type": choice(*LEVELS)}),
    "lenses": ("--lenses", {"metavar": "A,B"}),
    "lens_dir": ("--lens-dir", {"type": click.Path(exists=True, file_okay=False)}),
    "enhance": ("--enhance", {"flag_value": True}),
    "prove": ("--prove", {"flag_value": True}),
    "model": ("--model", {"metavar": "PROVIDER:NAME"}),
    "base_url": ("--base-url", {"metavar": "URL"}),
    "budget_usd": ("--budget", {"metavar": "USD"}),
    "cache": ("--no-cache", {"flag_value": False, "help": "Neither read nor write the cache."}),
    "memory": ("--no-memory", {"flag_value": False, "help": "Neither recall nor keep notes."}),
    "memory_backend": ("--memory-backend", {"type": choice("sqlite", "engram")}),
    "enabled_tools": ("--enable-tool", {"metavar": "NAME", "multiple": True}),
    "disabled_tools": ("--disable-tool", {"metavar": "NAME", "multiple": True}),
}


def review_options(command: Command) -> Command:
    """Adds the flags that shape a review, and passes them to the command as `options`."""

    @wraps(command)
    def with_options(quick: bool, config: Path | None, **given: Any) -> Any:
        typed = {key: given.pop(key) for key in SETTING_FLAGS}
        return command(options=Options(flags=_flags(typed, quick), config_file=config), **given)

    return stacked(
        click.option("--quick", is_flag=True, help="Use no model. The same as --mode quick."),
        *(
            click.option(flag, key, default=None, **(dict[str, Any](help=describe(key)) | details))
            for key, (flag, details) in SETTING_FLAGS.items()
        ),
        config_option,
        env_file_option,
    )(with_options)


def _flags(typed: dict[str, Any], quick: bool) -> dict[str, Any]:
    texts = {key: ",".join(v) or None if isinstance(v, tuple) else v for key, v in typed.items()}
    flags = {
        key: from_text(key, value) if isinstance(value, str) else value
        for key, value in texts.items()
        if value is not None
    }
    if not quick:
        return flags
    if flags.get("mode", "quick") != "quick":
        raise UsageError("--quick and --mode name different modes.", "Give one of them.")
    return QUICK | flags
