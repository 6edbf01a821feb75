"""Child processes that end when we do."""

import os
import signal
import subprocess
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from diffproof.core.errors import ToolError
from diffproof.workspace import threads

Finished = subprocess.CompletedProcess[bytes]

_running: set[subprocess.Popen[bytes]] = set()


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
    return start(argv, cwd=cwd, env=env, stdin=stdin, timeout=timeout)()


def start(
    argv: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float = 120,
) -> Callable[[], Finished]:
    """The first half of `run`. The function returned is the second, to be called once."""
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

    def finish() -> Finished:
        try:
            threads.use_wait(lambda: child.poll() is None)
            stdout, stderr = child.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise ToolError(f"{name} did not finish in {timeout:g} seconds.") from None
        finally:
            end()
        return Finished(argv, child.returncode, stdout, stderr)

    end = weakref.finalize(finish, _end, child)  # Also if an error means that nobody waits.
    end.atexit = False
    return finish


def _end(child: subprocess.Popen[bytes]) -> None:
    with child:
        if child.returncode is None:
            _kill(child)
        _running.discard(child)


def kill_all() -> None:
    """End the children that other threads are waiting for, on the way out after an interrupt."""
    for child in list(_running):
        _kill(child)


def _kill(child: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
