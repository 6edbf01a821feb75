"""The start of a review. Git reads the change while the rest of our code is loaded."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from diffproof.app.options import Options
from diffproof.core.change import Target
from diffproof.core.events import Emit, discard
from diffproof.workspace import threads
from diffproof.workspace.opening import open_workspace

if TYPE_CHECKING:
    from diffproof.app.reviewing.request import Request

# Small steps, in the order of their use.
SOON_NEEDED = (
    *("platformdirs", "diffproof.app.setup.configuration", "diffproof.workspace.exclusions"),
    *(f"diffproof.app.reviewing.{name}" for name in ("request", "evidence")),
    *(f"diffproof.analyzers.python.{name}" for name in ("mirror", "check", "interface", "reach")),
    *("ast_grep_py", "hashlib", "diffproof.impact.edits", "diffproof.impact.survey"),
    *("diffproof.analyzers.rules.check", "diffproof.render.text"),
    *(f"diffproof.app.reviewing.{name}" for name in ("triage", "report", "keeping")),
)


@contextmanager
def prepare(
    folder: Path, target: Target, options: Options, emit: Emit = discard
) -> Iterator["Request"]:
    """Pin the revisions, read the change and resolve the policy."""
    started = time.monotonic()
    threads.import_while_waiting(SOON_NEEDED)
    with open_workspace(folder, target) as opened:
        from diffproof.app.reviewing.request import under_policy

        with under_policy(opened, target, options, emit, started) as request:
            yield request
