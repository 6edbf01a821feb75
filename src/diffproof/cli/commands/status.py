"""`diffproof status`"""

from pathlib import Path

import click

from diffproof.app.options import Options
from diffproof.app.setup.status import status
from diffproof.cli.display import say_json, say_table
from diffproof.cli.options import json_option, review_options
from diffproof.cli.shipping import Terminal
from diffproof.ship.overview import overview
from diffproof.ship.session import Pace, Session
from diffproof.workspace.repository import find_repository


@click.command()
@json_option
@review_options
def command(output: str, options: Options) -> int:
    """Show what is ready and what is missing, and how this branch and its checks stand.

    Exits 1 if a review could not complete.
    """
    folder = Path.cwd()
    checks = status(folder, options)
    if (repository := find_repository(folder)) and not repository.bare:
        with Session(folder, options, Terminal(), Pace()) as session:
            checks += overview(session)
    if output == "json":
        say_json(checks)
    else:
        rows = [(check.name, check.state, f"{check.detail} {check.remedy}") for check in checks]
        say_table(("What", "State", "Detail"), rows)
    return int(any(check.state == "problem" for check in checks))
