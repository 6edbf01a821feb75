"""Run `git push` with the user's arguments, hooks and terminal."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from diffproof.app.hooks import SETTLED
from diffproof.app.outgoing.commits import Push, read_push
from diffproof.core.errors import ToolError, UsageError
from diffproof.workspace.repository import Repository, require_repository

# Git runs it once for each URL, and for each submodule that it pushes.
RECORDER = """\
#!/bin/sh
{ printf '%s\\0' "$(git rev-parse --absolute-git-dir)" "$1" "$2"; cat; printf '\\0'; } >>"$0.log"
"""


def planned(folder: Path, arguments: Sequence[str]) -> list[Push]:
    """What git would send: a dry run, in which the only hook writes down what it is told."""
    repository = require_repository(folder)
    # The system's temporary folder may forbid running programs.
    with tempfile.TemporaryDirectory(prefix="diffproof-", dir=repository.git_dir) as hooks:
        hook = Path(hooks, "pre-push")
        hook.write_text(RECORDER)
        hook.chmod(0o700)
        # Ours come last to beat the user's, and first in case their last option takes a value.
        end = arguments.index("--") if "--" in arguments else len(arguments)
        ours = ["--dry-run", "--verify"]
        argv = ["git", "-c", f"core.hooksPath={hooks}", "push", *ours, *arguments[:end], *ours]
        done = subprocess.run(
            [*argv, *arguments[end:]], cwd=folder, capture_output=True, check=False
        )
        log = hook.with_suffix(".log")
        if done.returncode or not log.exists():
            said = done.stderr.decode(errors="replace").strip()
            raise ToolError(f"git would not push, so nothing was sent.\n{said}")
        fields = iter(log.read_bytes().decode(errors="replace").split("\0"))
    rows = zip(fields, fields, fields, fields, strict=False)
    return [read_push(*row) for git_dir, *row in rows if repository.git_dir.samefile(git_dir)]


def push(folder: Path, arguments: Sequence[str], reviewed: Sequence[Push] | None) -> int:
    """Returns git's exit code. `reviewed` is None when the user chose to skip the review."""
    settled = "*"
    if reviewed is not None:
        _check_unmoved(require_repository(folder), reviewed)
        settled = " ".join({update.new for each in reviewed for update in each.updates})
    env = os.environ | {SETTLED: settled}
    return subprocess.run(["git", "push", *arguments], cwd=folder, env=env, check=False).returncode


def _check_unmoved(repository: Repository, reviewed: Sequence[Push]) -> None:
    updates = [update for each in reviewed for update in each.updates]
    stdin = "".join(f"{update.local_ref}\n" for update in updates).encode()
    now = repository.git("cat-file", "--batch-check=%(objectname)", stdin=stdin).decode()
    for update, oid in zip(updates, now.splitlines(), strict=True):
        if oid != update.new:
            problem = f"{update.local_ref} moved during the review, so nothing was sent."
            raise UsageError(problem, "Push again.")
