"""`diffproof health`"""

from pathlib import Path

import click

from diffproof.app.options import Options
from diffproof.app.project.health import health
from diffproof.cli.display import Display, say_json, width
from diffproof.cli.options import config_option, json_option, plain_option
from diffproof.core.gate import EXIT_CODES
from diffproof.render.health import render_health
from diffproof.render.pen import Pen


@click.command()
@click.argument("path", required=False, type=click.Path(exists=True))
@click.option(
    "--top",
    default=10,
    type=click.IntRange(0),
    metavar="N",
    show_default=True,
    help="Issues to show.",
)
@config_option
@plain_option
@click.option("--verbose", "-v", is_flag=True, help="Show each step, and all the evidence.")
@json_option
def command(
    path: str | None, top: int, config: Path | None, plain: bool, verbose: bool, output: str
) -> int:
    """Score the project, or PATH, from 0 to 100 with the built-in checks.

    Shows the top issues, the hot spots and the trend since the last run. Exits 0 whatever the
    score, and 3 if a check could not be completed.
    """
    display = Display(output, plain, verbose)
    with display.progress() as progress:
        result = health(Path.cwd(), path, top, Options(config_file=config), progress.emit)
    if output == "json":
        say_json(result)
    else:
        click.echo(render_health(result, Pen(display.colour(), width()), verbose), color=True)
    return EXIT_CODES["incomplete"] if result.gaps else 0
