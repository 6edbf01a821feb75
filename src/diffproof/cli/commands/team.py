"""`diffproof team`"""

import click

from diffproof.cli.shipping import Shipping, dry_run_option
from diffproof.ship.team import assigning, owners

pull_option = click.option(
    "--pr", type=click.IntRange(1), metavar="NUMBER", help="A pull request, if not this branch's."
)


@click.group()
def command() -> None:
    """Find reviewers for a pull request, label it, or draft CODEOWNERS."""


@command.command()
@pull_option
@click.option("--assign", is_flag=True, help="Request their reviews.")
@dry_run_option
def reviewers(pr: int | None, assign: bool, dry_run: bool) -> int:
    """Suggest reviewers from CODEOWNERS, and from who changed the same files."""
    return Shipping(dry_run=dry_run).run(
        lambda s: assigning.plan_reviewers(s, pr, assign),
        lambda s: assigning.reviewers(s, pr, assign=assign),
        lock=False,
    )


@command.command()
@pull_option
@dry_run_option
def label(pr: int | None, dry_run: bool) -> int:
    """Label a pull request by its size and its paths."""
    return Shipping(dry_run=dry_run).run(
        lambda s: assigning.plan_labels(s, pr), lambda s: assigning.label(s, pr), lock=False
    )


@command.command()
@dry_run_option
def codeowners(dry_run: bool) -> int:
    """Write .github/CODEOWNERS from the history, unless there is one."""
    return Shipping(dry_run=dry_run).run(
        lambda s: [f"Write {owners.PLACES[0]}, unless there is one:\n{owners.draft(s.git)}"],
        owners.write,
        lock=False,
    )
