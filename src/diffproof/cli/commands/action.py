"""`diffproof action`"""

import click


@click.command()
@click.option("--dry-run", is_flag=True, help="Call no API; print what would be posted.")
def command(dry_run: bool) -> int:
    """Review the pull request of a GitHub workflow's event, and post the review.

    This is what action.yml runs. It reads the GITHUB_* and INPUT_* variables.
    """
    from diffproof.action.run import run

    return run(dry_run)
