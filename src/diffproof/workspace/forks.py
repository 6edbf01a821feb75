"""Python work on another core, in a copy of this process."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn

from diffproof.workspace import process

ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

_guards: list[threading.Lock] = []


@contextmanager
def harmless(lock: threading.Lock) -> Iterator[None]:
    """For a thread that does nothing without this lock, and so need not prevent a copy."""
    _guards.append(lock)
    try:
        yield
    finally:
        _guards.remove(lock)


def start(job: Callable[[], bytes], cleanup: ExitStack) -> Callable[[], bytes] | None:
    """Begin a job in a copy, if one can be made. What the job changes in memory is lost.

    The function returned waits for its answer, which is missing or cut short if the job failed.
    `cleanup` ends the copy and the programs that it started.
    """
    # A copy has only the thread that made it, so another's locks would stay held for ever.
    # The system libraries of macOS have threads of their own.
    if sys.platform != "linux" or threading.active_count() != 1 + len(_guards):
        return None
    reading, writing = os.pipe()
    answer = cleanup.enter_context(os.fdopen(reading, "rb", buffering=0))
    with suppress(OSError), os.fdopen(writing, "wb") as stream, _undisturbed():
        if not (copy := os.fork()):
            try:
                answer.close()
                _stand_alone()
                stream.write(job())
                stream.close()
            finally:
                _leave()
        cleanup.callback(_end, copy)
        return answer.readall
    return None


@contextmanager
def _undisturbed() -> Iterator[None]:
    """An interrupt just now would send the copy back through its parent's code."""
    with ExitStack() as held:
        for lock in _guards:
            held.enter_context(lock)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, ENDINGS)
        held.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


def _stand_alone() -> None:
    # If its parent is killed, whoever reads our output must not have to wait for the copy.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    for ending in ENDINGS:
        signal.signal(ending, _leave)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDINGS)


def _leave(*_: object) -> NoReturn:
    process.kill_all()
    os._exit(0)


def _end(copy: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(copy, signal.SIGTERM)
        os.waitpid(copy, 0)
