"""`diffproof init`"""

from pathlib import Path
from typing import Any

import click

from diffproof.cli.display import confirm, say
from diffproof.cli.options import yes_option
from diffproof.cli.shipping import Shipping, Terminal, dry_run_option, say_plan
from diffproof.ship.session import Session
from diffproof.ship.setup.initialising import Wishes, ensure_repository, next_step, plan


@click.command()
@click.option("--name", metavar="[OWNER/]NAME", help="Name a new repository, if not as its folder.")
@click.option("--public", is_flag=True, help="Make a new repository public.")
@click.option(
    "--license", "licence", metavar="ID", help="An SPDX id or `none`. New repositories: mit."
)
@click.option("--action", metavar="OWNER/NAME@REF", help="Where the diffproof Action is.")
@click.option("--local", is_flag=True, help="Leave GitHub alone.")
@click.option("--no-hooks", "hooks", flag_value=False, default=True, help="Install no git hooks.")
@click.option("--labels", is_flag=True, help="Add labels for size and paths.")
@click.option(
    "--protect", is_flag=True, help="Require a pull request and CI on the default branch."
)
@dry_run_option
@yes_option
def command(dry_run: bool, yes: bool, **wishes: Any) -> int:
    """Set this project up: CI, the review workflow, config, hooks, and a repository on GitHub.

    It overwrites nothing, commits nothing and pushes nothing.
    """
    tasks = plan(Path.cwd(), Wishes(**wishes), Terminal())
    if not tasks:
        say("All is in place already.")
        return 0
    if dry_run:
        return say_plan([task.told for task in tasks])
    if any(task.on_github for task in tasks):
        say("\n".join(f"- {task.told}" for task in tasks))
        if not confirm("Go ahead?", yes):
            say("Nothing was changed.", err=True)
            return 1
    ensure_repository(Path.cwd())

    def work(session: Session) -> None:
        for task in tasks:
            task.do(session)
        session.say(next_step(session))

    return Shipping().run(lambda _: [], work)
