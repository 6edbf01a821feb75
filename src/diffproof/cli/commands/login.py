"""`diffproof login`"""

import sys

import click

from diffproof.cli.display import say
from diffproof.core.errors import UsageError


@click.command()
@click.option("--with-token", is_flag=True, help="Store a token, pasted or on standard input.")
@click.option(
    "--client-id",
    envvar="GITHUB_CLIENT_ID",
    show_envvar=True,
    help="Sign in through the browser, with this App.",
)
def command(with_token: bool, client_id: str | None) -> None:
    """Sign in to GitHub, for pull requests and issues.

    GITHUB_TOKEN or the GitHub CLI's token is used where there is one. Otherwise the token is kept
    in the system keyring, or in a file that only you can read.
    """
    from diffproof.app.pulls import connection

    if not with_token and (greeting := connection.signed_in()):
        say(greeting)
    elif client_id and not with_token:
        say(connection.log_in_by_browser(client_id, _show_code))
    else:
        say(connection.log_in(_pasted()))


def _show_code(address: str, code: str) -> None:
    say(f"Open {address} and enter the code {code}", err=True)


def _pasted() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Paste a GitHub token", hide_input=True, err=True))
    if token := sys.stdin.buffer.read(10_000).decode("utf-8-sig", "replace").strip():
        return token
    raise UsageError(
        "No token was given.", "Set GITHUB_TOKEN, or pipe one to `diffproof login --with-token`."
    )
