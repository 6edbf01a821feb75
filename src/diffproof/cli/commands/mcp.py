"""`diffproof mcp`"""

from importlib.util import find_spec
from pathlib import Path

import click

from diffproof.app.options import Options
from diffproof.cli.options import review_options
from diffproof.core.errors import UsageError, needs_extra

FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.argument("folder", required=False, type=FOLDER)
@review_options
def command(folder: Path | None, options: Options) -> None:
    """Serve reviews, impact and project memory to a coding agent, over MCP on stdio.

    The agent starts this command. It works on the repository that the agent has open, or on
    FOLDER. The flags apply to every review; the agent cannot change them.
    """
    if not find_spec("mcp"):
        raise UsageError(*needs_extra("This command", "mcp"))
    from diffproof.mcp.server import serve

    serve(folder, options)
