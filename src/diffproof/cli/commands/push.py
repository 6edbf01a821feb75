"""`diffproof push`"""

from pathlib import Path

import click

from diffproof.app.hooks.running import stops
from diffproof.app.options import Options
from diffproof.app.outgoing import bypasses
from diffproof.app.outgoing.review import review_push
from diffproof.cli.display import Display, display_options, say
from diffproof.cli.hook_runs import verdict
from diffproof.cli.options import review_options
from diffproof.core.review import Review
from diffproof.ship.push import planned, push
from diffproof.workspace.repository import require_repository


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("arguments", nargs=-1, metavar="[GIT ARGUMENTS]...", type=click.UNPROCESSED)
@click.option("--no-review", is_flag=True, help="Skip the review and our hook. This is recorded.")
@review_options
@display_options
def command(arguments: tuple[str, ...], no_review: bool, options: Options, display: Display) -> int:
    """Review the outgoing commits, test gaps included, and push unless the gate stops them.

    A secret in any of the commits stops the push, even if a later one removed it, and even with
    --advisory. An incomplete review only warns.
    """
    folder = Path.cwd()
    if no_review:
        bypasses.record(require_repository(folder), arguments)
        say("Pushing with no review. `diffproof hooks status` lists such pushes.", err=True)
        return push(folder, arguments, None)
    pushes = planned(folder, arguments)
    with display.progress() as progress:
        reviews = [
            review
            for each in pushes
            for review in review_push(
                folder, each, display.sparing(options), progress.emit, test_gaps=True
            )
        ]
    for review in reviews:
        display.report(review)
    # Advice can be taken after the push, but a secret cannot be taken back.
    binding = [r for r in reviews if not display.advisory or _has_secret(r)]
    if verdict(binding, "push", "diffproof push --no-review"):
        return 1
    if any(map(stops, reviews)):
        bypasses.record(require_repository(folder), arguments)
    return push(folder, arguments, pushes)


def _has_secret(review: Review) -> bool:
    return any(f.category == "secret" and f.severity != "low" for f in review.findings)
