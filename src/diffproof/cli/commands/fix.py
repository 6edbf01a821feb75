"""`diffproof fix`"""

import click

from diffproof.cli.shipping import Shipping, shipping_options
from diffproof.ship import fixing


@click.command()
@shipping_options
def command(shipping: Shipping) -> int:
    """Explain what is wrong with this branch, its pull request and its checks, and apply remedies.

    A fix for the default branch becomes a pull request. Exits 1 if anything is left.
    """
    last = "Report how many were fixed"
    return shipping.run(lambda s: fixing.plan(s, [s.git.current()], last), fixing.fix)
