"""`diffproof audit`"""

from pathlib import Path

import click

from diffproof.app.options import Options
from diffproof.app.project.audit import audit
from diffproof.cli.display import Display, display_options, say_json, width
from diffproof.cli.options import review_options
from diffproof.core.gate import EXIT_CODES
from diffproof.render.health import render_audit
from diffproof.render.pen import Pen


@click.command()
@click.argument("path", required=False, type=click.Path(exists=True))
@click.option(
    "--top",
    default=25,
    type=click.IntRange(0),
    metavar="N",
    show_default=True,
    help="Issues to show.",
)
@click.option(
    "--max-files",
    default=30,
    type=click.IntRange(1),
    metavar="N",
    show_default=True,
    help="The most files that a model reads.",
)
@review_options
@display_options
def command(path: str | None, top: int, max_files: int, options: Options, display: Display) -> int:
    """Run every installed tool over the project, or PATH.

    A model, if one is set, reviews as many of the riskiest files as the budget allows. The exit
    codes are those of `review`.
    """
    with display.progress() as progress:
        result = audit(Path.cwd(), path, top, max_files, options, progress.emit)
    if display.output == "json":
        say_json(result)
    elif display.output == "text":
        pen = Pen(display.colour(), width())
        click.echo(render_audit(result, pen, display.verbose), color=True)
    else:
        display.report(result.review)
    return 0 if display.advisory else EXIT_CODES[result.review.status]
