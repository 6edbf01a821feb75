"""`diffproof completion`"""

import click
from click.shell_completion import get_completion_class

from diffproof.cli.options import choice


@click.command()
@click.argument("shell", type=choice("bash", "zsh", "fish"))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print the completion script for a shell.

    For example, add this to ~/.bashrc: eval "$(diffproof completion bash)"
    """
    script = get_completion_class(shell)
    assert script
    click.echo(script(ctx.find_root().command, {}, "diffproof", "_DIFFPROOF_COMPLETE").source())
