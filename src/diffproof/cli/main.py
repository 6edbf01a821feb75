"""The entry point. A command's module is loaded only when it is called."""

import atexit
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import click

from diffproof import __version__
from diffproof.cli.options import env_file_option
from diffproof.core.errors import DiffproofError, unknown_name
from diffproof.core.redaction import redact
from diffproof.render.safe import terminal
from diffproof.workspace.process import kill_all

USAGE, BROKEN, INTERRUPTED = 2, 3, 130


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        files = (Path(__file__).parent / "commands").iterdir()
        return sorted(f.stem for f in files if f.suffix == ".py" and f.name[0].islower())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        names = self.list_commands(ctx)
        if cmd_name in names:
            command: click.Command = import_module(f"diffproof.cli.commands.{cmd_name}").command
            command.name = cmd_name
            return command
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None
        raise unknown_name("command", cmd_name, names)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="diffproof %(version)s")
@env_file_option
def diffproof() -> None:
    """Review a change for what it does to the whole repository.

    Start with `diffproof review`. It needs no key and no server.
    """


def main() -> None:
    # A thread that reads from git would wait 5 ms behind a busy one for each answer.
    sys.setswitchinterval(0.001)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    for name in ("stdout", "stderr"):
        if not getattr(sys, name):  # It was closed, as by `2>&-`.
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    codes: list[int] = []
    atexit.register(_leave, codes)  # The first, so that it runs after those of libraries.
    try:
        codes.append(_run())
    finally:
        kill_all()
    sys.exit(*codes)


def _leave(codes: list[int]) -> None:
    """Skip Python's freeing of each object, which only delays the exit."""
    for code in codes:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(code)


def _run() -> int:
    """The one place where failures become messages and exit codes."""
    try:
        code = diffproof.main(prog_name="diffproof", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return USAGE
    except DiffproofError as error:
        return _fail(f"Error: {error.problem}\n{error.remedy}", USAGE)
    except (click.Abort, KeyboardInterrupt):
        return _fail("Interrupted.", INTERRUPTED)
    except OSError as error:
        return _fail(f"Error: {error}", BROKEN)
    except Exception:  # noqa: BLE001 - Python's own exit code, 1, would read as a failed review
        from traceback import format_exc

        return _fail(f"{format_exc()}\nThis is a bug in diffproof. Please report it.", BROKEN)
    return code if isinstance(code, int) else os.EX_OK


def _fail(message: str, code: int) -> int:
    click.echo(terminal(redact(message.strip())), err=True)
    return code
