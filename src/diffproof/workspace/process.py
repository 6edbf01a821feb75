"""Child processes that end when we do."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from threading import current_thread, main_thread

from diffproof.core.errors import ToolError

Finished = subprocess.CompletedProcess[bytes]

_running: set[subprocess.Popen[bytes]] = set()
_ahead: list[str] = []


def import_while_waiting(modules: Sequence[str]) -> None:
    """Spend the main thread's next waits for a program on code that it will soon need.

    A thread for this would gain nothing: the two would keep taking the interpreter from each other.
    """
    _ahead[:] = modules


def without_git_variables() -> dict[str, str]:
    """Our environment, less what would point a child at the user's index or repository."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}


def run(
    argv: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float = 120,
) -> Finished:
    """Run a program to its end, whatever its exit code. A time-out kills all that it started."""
    name = Path(argv[0]).name
    try:
        child = subprocess.Popen(
            argv,
            cwd=cwd,
            env=without_git_variables() if env is None else env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise ToolError(
            f"Cannot run {name}: {error.strerror}.", "Check that it is installed and on PATH."
        ) from error
    _running.add(child)
    with child:
        try:
            while _ahead and current_thread() is main_thread() and child.poll() is None:
                import_module(_ahead.pop(0))
            stdout, stderr = child.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise ToolError(f"{name} did not finish in {timeout:g} seconds.") from None
        finally:
            if child.returncode is None:
                _kill(child)
            _running.discard(child)
    return Finished(argv, child.returncode, stdout, stderr)


def kill_all() -> None:
    """End the children that other threads are waiting for, on the way out after an interrupt."""
    for child in list(_running):
        _kill(child)


def _kill(child: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
