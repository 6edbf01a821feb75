"""`diffproof worker`"""

import click

from diffproof.cli.server_extra import host_option, server_settings


@click.command()
@host_option
@click.option(
    "--port", type=click.IntRange(1, 65535), metavar="N", help="Serve /health and /metrics here."
)
def command(host: str | None, port: int | None) -> None:
    """Do the jobs of a server that has the same DATABASE_URL."""
    settings = server_settings(host, port)
    from diffproof.server.running import work

    work(settings, listen=port is not None)
