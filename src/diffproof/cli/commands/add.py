"""`diffproof add`"""

from pathlib import Path

import click

from diffproof.app.commits.staging import focused, stage, staged_by
from diffproof.app.options import Options
from diffproof.app.review import review
from diffproof.cli.display import Display, display_options, say
from diffproof.cli.options import review_options
from diffproof.core.errors import ToolError


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, required=True, metavar="FILES...", type=click.UNPROCESSED)
@review_options
@display_options
def command(arguments: tuple[str, ...], options: Options, display: Display) -> int:
    """Stage FILES, then review them for correctness and security.

    The files stay staged whatever the review says. Options of `git add`, such as -A or -p, are
    passed on.
    """
    folder = Path.cwd()
    options = focused(folder, display.sparing(options))
    if stage(folder, arguments):
        raise ToolError("`git add` failed, so nothing was reviewed.", "Git gave its reason above.")
    if not (target := staged_by(folder, arguments)):
        say("Those files have no changes to review.", err=True)
        return 0
    with display.progress() as progress:
        result = review(folder, target, options, progress.emit)
    return display.report(result)
