"""How shipping goes wrong."""

import re

from diffproof.core.errors import DiffproofError
from diffproof.core.hashing import sha256


class Stopped(DiffproofError):
    """We went as far as is safe, and a person must take over."""

    def __init__(self, problem: str, remedy: str = "", code: int = 1) -> None:
        super().__init__(problem, remedy)
        self.code = code


class Failure(DiffproofError):
    """Something that the healing loop may cure. `output` is untrusted."""

    def __init__(self, problem: str, output: str, *, commit: str = "", wait: float = 0) -> None:
        super().__init__(problem, output)
        self.output, self.commit, self.wait = output, commit, wait

    @property
    def signature(self) -> str:
        """The same for two runs that differ only in times, ids and line numbers."""
        words = re.sub(r"\b[0-9a-f]{7,}\b|\d+", "0", f"{self.problem} {self.output}").split()
        return sha256(" ".join(words).encode(errors="replace"))[:16]
