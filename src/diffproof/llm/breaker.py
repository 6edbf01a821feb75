"""Stop calling a model that keeps failing."""

import threading
import time
from collections.abc import Callable

from diffproof.core.errors import ModelError
from diffproof.llm.endpoints import Endpoint

FAILURES = 5
PAUSE_SECONDS = 60


class Breakers:
    """A circuit breaker for each model and key. One may serve every review of a process."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._failing: dict[int, tuple[int, float, str]] = {}  # In a row, when last, and why.
        self._lock = threading.Lock()

    def check(self, endpoint: Endpoint) -> None:
        with self._lock:
            failures, when, why = self._failing.get(_circuit(endpoint), (0, 0, ""))
            if failures < FAILURES:
                return
            if self._clock() - when < PAUSE_SECONDS:
                raise ModelError(
                    f"{why} After {FAILURES} failures it is left alone for {PAUSE_SECONDS} s.",
                    "Try again later, or add `fallback_models`.",
                )
            # This caller makes the one trial; the others are still turned away.
            self._failing[_circuit(endpoint)] = (failures, self._clock(), why)

    def failed(self, endpoint: Endpoint, why: str) -> None:
        with self._lock:
            failures = self._failing.get(_circuit(endpoint), (0,))[0]
            self._failing[_circuit(endpoint)] = (failures + 1, self._clock(), why)

    def open_circuits(self) -> int:
        with self._lock:
            failing = list(self._failing.values())
        return sum(n >= FAILURES and self._clock() - when < PAUSE_SECONDS for n, when, _ in failing)

    def answered(self, endpoint: Endpoint) -> None:
        with self._lock:
            self._failing.pop(_circuit(endpoint), None)


def _circuit(endpoint: Endpoint) -> int:
    return hash((endpoint.name, endpoint.url, endpoint.key))
