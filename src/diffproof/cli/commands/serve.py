"""`diffproof serve`"""

import click

from diffproof.cli.server_extra import host_option, server_settings


@click.command()
@host_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port to listen on. [default: PORT, or 8000]",
)
def command(host: str | None, port: int | None) -> None:
    """Run the GitHub App, the API and the dashboard."""
    settings = server_settings(host, port)
    from diffproof.server.running import serve

    serve(settings)
