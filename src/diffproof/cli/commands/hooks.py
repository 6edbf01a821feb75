"""`diffproof hooks`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from diffproof.app.hooks import HOOKS
from diffproof.cli.display import say, say_json, say_table
from diffproof.cli.hook_runs import run_hook
from diffproof.cli.options import choice, json_option
from diffproof.core.wording import minute
from diffproof.workspace.repository import require_repository

if TYPE_CHECKING:
    from diffproof.app.hooks.installing import Hook

SHOWN_BYPASSES = 10
names_argument = click.argument("names", nargs=-1, type=choice(*HOOKS), metavar="[HOOK]...")


@click.group()
def command() -> None:
    """Review as you commit and push.

    The hooks are pre-commit, prepare-commit-msg, commit-msg and pre-push.
    """


@command.command()
@names_argument
@click.option("--mode", metavar="NAME", help="The mode of pre-commit.  [default: quick]")
def install(names: tuple[str, ...], mode: str | None) -> int:
    """Install the hooks named, or all. Hooks that are there keep running.

    Exits 1, and says what to add, where something else decides which hooks run.
    """
    from diffproof.app.hooks import installing
    from diffproof.app.setup.configuration import check_names
    from diffproof.core.settings import Settings

    check_names(Settings(mode=mode))
    hooks = installing.install(require_repository(Path.cwd()), names or HOOKS, mode)
    _show(hooks)
    for advice in dict.fromkeys(hook.advice for hook in hooks if hook.advice):
        say(f"\n{advice}")
    return int(any(hook.state != "installed" for hook in hooks))


@command.command()
@names_argument
def uninstall(names: tuple[str, ...]) -> int:
    """Remove the hooks named, or all, and restore those that were there before."""
    from diffproof.app.hooks import installing

    hooks = installing.uninstall(require_repository(Path.cwd()), names or HOOKS)
    _show(hooks)
    if remaining := any(hook.state == "installed" for hook in hooks):
        say("\nTo remove the rest, take diffproof out of the files that run them.")
    return int(remaining)


@command.command()
@json_option
def status(output: str) -> None:
    """Show which hooks are installed, and the pushes that skipped or overruled their review."""
    from diffproof.app.hooks.installing import hook_states
    from diffproof.app.outgoing.bypasses import recorded

    repository = require_repository(Path.cwd())
    hooks, bypasses = hook_states(repository), recorded(repository)
    if output == "json":
        say_json({"hooks": hooks, "bypasses": bypasses})
        return
    _show(hooks)
    if latest := bypasses[-SHOWN_BYPASSES:]:
        say(f"\nPushed without a passing review (the last {len(latest)} of {len(bypasses)}):")
        rows = [[minute(b.at), (b.head or "")[:10], b.command] for b in latest]
        say_table(["When", "HEAD", "Command"], rows)


@command.command()
@click.argument("name", type=choice(*HOOKS), metavar="HOOK")
@click.argument("arguments", nargs=-1)
@click.option("--mode", metavar="NAME", help="The mode of the review.")
def run(name: str, arguments: tuple[str, ...], mode: str | None) -> int:
    """Run a hook with git's arguments, as a hook manager does.

    Exits 10 to stop git, and otherwise 0, with a warning if it could not check everything.
    """
    return run_hook(name, arguments, mode)


def _show(hooks: "Sequence[Hook]") -> None:
    say_table(["Hook", "State", ""], [[hook.name, hook.state, hook.detail] for hook in hooks])
