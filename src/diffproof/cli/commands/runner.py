"""`diffproof runner`"""

from pathlib import Path

import click

folder_argument = click.argument(
    "folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path)
)


@click.group()
def command() -> None:
    """Do a server's work in a `diffproof-runner` repository.

    Each job of its workflow runs one of these. FOLDER holds what the jobs pass on, encrypted.
    """


@command.command()
@folder_argument
def fetch(folder: Path) -> None:
    """Claim this run's order from the server, and fetch its commits."""
    from diffproof.action.delegated import steps

    steps.fetch(folder)


@command.command()
@folder_argument
@click.option("--install-tools", is_flag=True, help="First install the outside tools that fit.")
def work(folder: Path, install_tools: bool) -> None:
    """Run the outside tools or the CI job."""
    from diffproof.action.delegated import steps

    steps.work(folder, install_tools)


@command.command()
@folder_argument
def report(folder: Path) -> None:
    """Send the result to the server, and delete the run's artifacts."""
    from diffproof.action.delegated import steps

    steps.report(folder)
