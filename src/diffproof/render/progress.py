"""What is happening now, on standard error, gone when it is over."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import cycle
from typing import Self, TextIO

from diffproof.core.events import Event
from diffproof.core.redaction import redact
from diffproof.render import safe
from diffproof.workspace import forks

DELAY = 0.3  # Seconds before anything is drawn: quick work shows no flicker.
INTERVAL = 0.1
BAR = 24
ERASE = "\r\x1b[K"


class _StatusLine:
    """One line that a thread redraws.

    It never wraps and the cursor is never hidden, so even a kill leaves the terminal usable.
    """

    def __init__(self, stream: TextIO, live: bool, describe: Callable[[], str]) -> None:
        self._stream, self._live, self._describe = stream, live, describe
        self._lock = threading.Lock()
        self._over = threading.Event()
        self._drawn = False

    def __enter__(self) -> Self:
        if self._live:
            threading.Thread(target=self._animate, name="progress", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        with self._lock:
            self._write("")

    def say(self, text: str) -> None:
        """Print a line that stays."""
        with self._lock:
            self._write(_shown(text) + "\n")

    def _animate(self) -> None:
        unicode = (self._stream.encoding or "").lower().startswith("utf")
        frames = cycle("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏" if unicode else "|/-\\")
        pause = DELAY
        with forks.harmless(self._lock):
            while not self._over.wait(pause):
                pause = INTERVAL
                self._draw(next(frames))

    def _draw(self, frame: str) -> None:
        with self._lock:
            if not self._over.is_set():
                self._write(_fit(f"{frame} {self._describe()}", self._columns() - 1))
                self._drawn = True

    def _write(self, text: str) -> None:
        if text or self._drawn:
            self._stream.write((ERASE if self._drawn else "") + text)
            self._stream.flush()
        self._drawn = False

    def _columns(self) -> int:
        with suppress(OSError):
            return os.get_terminal_size(self._stream.fileno()).columns or 80
        return 80


class Progress(_StatusLine):
    """Shows a review's events: the running steps when `live`, and each event when `verbose`."""

    def __init__(self, stream: TextIO, live: bool, verbose: bool) -> None:
        super().__init__(stream, live, self._steps)
        self._verbose = verbose
        self._began = time.monotonic()
        self._running: dict[str, str] = {}

    def emit(self, event: Event) -> None:
        with self._lock:
            if event.kind == "finished":
                self._running.pop(event.step, None)
            elif event.kind == "started" or event.step in self._running:
                self._running[event.step] = event.detail
        if self._verbose:
            kind = "" if event.kind == "note" else f" {event.kind}"
            detail = f": {event.detail}" if event.detail else ""
            self.say(f"[{time.monotonic() - self._began:.2f}s] {event.step}{kind}{detail}")

    def _steps(self) -> str:
        steps = [f"{step} ({note})" if note else step for step, note in self._running.items()]
        return _shown(f"{time.monotonic() - self._began:.0f}s {', '.join(steps) or 'working'}")


class Bar(_StatusLine):
    """Shows, when `live`, how many of `total` things are done."""

    def __init__(self, stream: TextIO, live: bool, label: str, total: int) -> None:
        super().__init__(stream, live, self._share)
        self._label, self._total = label, total
        self._done, self._detail = 0, ""

    def advance(self, detail: str = "", by: int = 1) -> None:
        with self._lock:
            self._done += by
            self._detail = detail

    def _share(self) -> str:
        filled = min(BAR, BAR * self._done // max(1, self._total))
        bar = "=" * filled + "." * (BAR - filled)
        return _shown(f"{self._label} [{bar}] {self._done:,}/{self._total:,} {self._detail}")


def _shown(text: str) -> str:
    return safe.line(redact(text))


def _fit(text: str, columns: int) -> str:
    """Cut to the terminal's width, taking any character beyond ASCII for a wide one."""
    for index, character in enumerate(text):
        columns -= 1 if character.isascii() else 2
        if columns < 0:
            return text[:index]
    return text
