"""`diffproof logout`"""

import click

from diffproof.cli.display import say


@click.command()
def command() -> None:
    """Remove the GitHub token that `diffproof login` stored."""
    from diffproof.app.pulls.connection import log_out

    say(log_out())
