"""Work side by side, on threads that never hold up an interrupt."""

import os
import threading
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TypeVar

T = TypeVar("T")
Item = TypeVar("Item")

FEW_FILES = 20  # To read or remove no more than this takes less time than a thread costs.

_ahead: list[str] = []
os.register_at_fork(after_in_child=_ahead.clear)


def start(job: Callable[[], T]) -> Callable[[], T]:
    """Begin a job. The function returned waits, then gives its result or raises its error."""
    results: list[T] = []
    errors: list[Exception] = []

    def work() -> None:
        try:
            results.append(job())
        except Exception as error:  # noqa: BLE001 - raised again in the waiting thread
            errors.append(error)

    # concurrent.futures joins its threads at exit, so Ctrl-C would wait for a model to answer.
    thread = threading.Thread(target=work, daemon=True)
    thread.start()

    def wait() -> T:
        use_wait(thread.is_alive)
        thread.join()
        if errors:
            raise errors[0]
        return results[0]

    return wait


def import_while_waiting(modules: Iterable[str]) -> None:
    """Import what will soon be needed, in the main thread's next waits for other programs.

    Another thread would delay each of those, by holding the interpreter when it ends.
    """
    _ahead.extend([module for module in modules if module not in _ahead])


def use_wait(waiting: Callable[[], bool]) -> None:
    while _ahead and threading.current_thread() is threading.main_thread() and waiting():
        import_module(_ahead.pop(0))


def each(job: Callable[[Item], T], items: Iterable[Item], limit: int = 8) -> list[T]:
    """Do a job for each item, `limit` at a time, starting and returning in the items' order."""
    pending = list(enumerate(items))[::-1]
    results: dict[int, T] = {}

    def drain() -> None:
        while True:
            try:
                index, item = pending.pop()
            except IndexError:
                return
            results[index] = job(item)

    try:
        if len(pending) == 1:  # It needs no thread.
            drain()
        for wait in [start(drain) for _ in pending[:limit]]:
            wait()
    finally:
        pending.clear()
    return [results[index] for index in sorted(results)]
