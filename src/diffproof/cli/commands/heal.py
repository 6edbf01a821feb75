"""`diffproof heal`"""

import click

from diffproof.cli.shipping import Shipping, check_option, shipping_options
from diffproof.ship import fixing
from diffproof.ship.loop import MAX_ATTEMPTS


@click.command()
@check_option
@click.option("--reset", is_flag=True, help="Give the pull request its attempts anew.")
@shipping_options
def command(checks: tuple[str, ...], reset: bool, shipping: Shipping) -> int:
    """Wait for this branch's checks, and apply remedies until they are green. It never merges."""
    last = f"Repeat until green, {MAX_ATTEMPTS} times at most"
    return shipping.run(
        lambda s: fixing.plan(s, [s.git.current()], last),
        lambda s: fixing.heal(s, s.git.current(), checks, reset),
    )
