"""`diffproof deploy`"""

import click

from diffproof.cli.options import yes_option
from diffproof.cli.shipping import Shipping, shipping_options
from diffproof.core.errors import UsageError
from diffproof.ship.deploying import Deployment, deploy, plan


@click.command()
@click.option("--workflow", default="", metavar="FILE", help="The workflow to start.")
@click.option("--release", default="", metavar="TAG", help="Publish a release in its place.")
@click.option("--ref", default="", metavar="REF", help="What to deploy, if not the default branch.")
@click.option(
    "--input", "given", multiple=True, metavar="NAME=VALUE", help="For the workflow. Not secret."
)
@click.option("--ignore-checks", is_flag=True, help="Deploy even if checks fail or still run.")
@yes_option
@shipping_options
def command(
    workflow: str,
    release: str,
    ref: str,
    given: tuple[str, ...],
    ignore_checks: bool,
    shipping: Shipping,
) -> int:
    """Start a deployment workflow or publish a release, and follow it to its end.

    A failed deployment is explained, and never retried.
    """
    if not all("=" in pair[1:] for pair in given):
        raise UsageError("An --input has no name or no value.", "Write it as NAME=VALUE.")
    inputs = dict(pair.split("=", 1) for pair in given)
    wanted = Deployment(workflow=workflow, release=release, ref=ref, inputs=inputs)
    return shipping.run(lambda s: plan(s, wanted), lambda s: deploy(s, wanted, ignore_checks))
