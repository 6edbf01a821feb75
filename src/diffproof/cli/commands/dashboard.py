"""`diffproof dashboard`"""

import click

from diffproof.cli.display import say
from diffproof.cli.server_extra import need_server


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=0,
    help="The port to listen on. [default: any that is free]",
)
@click.option("--no-open", is_flag=True, help="Print the link, and start no browser.")
def command(port: int, no_open: bool) -> None:
    """Show the reviews of all your repositories in a browser.

    It listens on 127.0.0.1 only. The link that it prints signs you in, so keep it to yourself.
    """
    need_server()
    from diffproof.server.pages import local

    def announce(link: str) -> None:
        say("The dashboard is at this link, until you press Ctrl-C:", err=True)
        click.echo(link)

    local.run(port, announce, open_browser=not no_open)
