"""`diffproof ship`"""

import click

from diffproof.cli.options import yes_option
from diffproof.cli.shipping import Shipping, check_option, shipping_options
from diffproof.ship.shipment import Order, Shipment, plan


@click.command()
@click.argument("message", default="")
@click.option("--all", "everything", is_flag=True, help="Commit what is not staged too.")
@click.option("--no-merge", is_flag=True, help="Stop once the pull request is open.")
@click.option("--no-heal", is_flag=True, help="Stop when a check fails.")
@check_option
@yes_option
@shipping_options
def command(
    message: str,
    everything: bool,
    no_merge: bool,
    no_heal: bool,
    checks: tuple[str, ...],
    shipping: Shipping,
) -> int:
    """Review, commit, push, open a pull request, get its checks green, and merge it.

    It commits what is staged, and asks before it merges. After any stop, run it again to carry on.
    """
    order = Order(
        message=message.strip(),
        everything=everything,
        merge=not no_merge,
        heal=not no_heal,
        checks=checks,
    )
    return shipping.run(lambda s: plan(s, order), lambda s: Shipment(s, order).run())
