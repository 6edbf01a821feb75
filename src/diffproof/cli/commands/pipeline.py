"""`diffproof pipeline`"""

from pathlib import Path

import click

from diffproof.cli.options import FILE, yes_option
from diffproof.cli.shipping import Shipping, shipping_options
from diffproof.ship.pipeline.reading import read_pipeline
from diffproof.ship.pipeline.running import plan, run_pipeline


@click.command()
@click.argument("file", type=FILE)
@click.option("--restart", is_flag=True, help="Start over, even if the last run was cut short.")
@yes_option
@shipping_options
def command(file: Path, restart: bool, shipping: Shipping) -> int:
    """Run the steps in a YAML file: the built-in ones, and your own commands.

    The whole file is checked first. Its commands run as you, so read a file before you run it.
    """
    steps = read_pipeline(file)
    return shipping.run(lambda s: plan(s, steps), lambda s: run_pipeline(s, file, steps, restart))
