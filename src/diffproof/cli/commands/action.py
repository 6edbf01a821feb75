"""`diffproof action`"""

from pathlib import Path

import click


@click.command()
@click.option("--dry-run", is_flag=True, help="Call no API; print what would be posted.")
@click.option(
    "--install-tools",
    "tools",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="Review nothing; install the outside tools that fit into this folder.",
)
def command(dry_run: bool, tools: Path | None) -> int:
    """Review the pull request of a GitHub workflow's event, and post the review.

    This is what action.yml runs. It reads the GITHUB_* and INPUT_* variables.
    """
    from diffproof.action.run import run
    from diffproof.action.set_up import install_tools

    return install_tools(tools, dry_run) if tools else run(dry_run)
