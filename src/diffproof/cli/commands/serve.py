"""`diffproof serve`"""

import click

from diffproof.cli.server_extra import server_settings


@click.command()
@click.option("--host", help="The address to listen on. [default: HOST, or 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), help="[default: PORT, or 8000]")
def command(host: str | None, port: int | None) -> None:
    """Run the GitHub App, the API and the dashboard."""
    settings = server_settings(host, port)
    from diffproof.server.running import serve

    serve(settings)
