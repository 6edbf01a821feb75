"""`diffproof watch`"""

import click

from diffproof.cli.shipping import Shipping, shipping_options
from diffproof.ship import fixing


@click.command()
@click.option(
    "--branch",
    "branches",
    multiple=True,
    metavar="NAME",
    help="Watch this, in place of the current and the default branch.",
)
@click.option("--once", is_flag=True, help="Look once. Exits 1 if a failure is left.")
@shipping_options
def command(branches: tuple[str, ...], once: bool, shipping: Shipping) -> int:
    """Follow CI, and heal each new failure. A fix for the default branch is a pull request."""
    return shipping.run(
        lambda s: fixing.plan(
            s, branches or [s.git.guess_default(), s.git.current()], "Do so for each new failure"
        ),
        lambda s: fixing.watch(s, branches, once),
        lock=False,
    )
