"""Stage files, then review just those."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from diffproof.app.hooks.running import about_to_commit
from diffproof.app.models import mode_of
from diffproof.app.options import Options
from diffproof.app.setup.configuration import load_here
from diffproof.core.change import Target
from diffproof.workspace import process
from diffproof.workspace.repository import output, require_repository

FOCUS = {"mode": "fan-out", "lenses": ("correctness", "security")}


def focused(folder: Path, options: Options) -> Options:
    """With a model, correctness and security alone, unless the flags name a mode."""
    if "mode" in options.flags or mode_of(load_here(folder, options).settings) == "quick":
        return options
    return replace(options, flags=FOCUS | options.flags)


def stage(folder: Path, arguments: Sequence[str]) -> int:
    """Runs `git add` on the user's terminal, and returns its exit code."""
    return subprocess.run(["git", "add", *arguments], cwd=folder, check=False).returncode


def staged_by(folder: Path, arguments: Sequence[str]) -> Target | None:
    """The staged changes to the files that the arguments name; None if there are none."""
    root = require_repository(folder).root
    listed = any(argument.startswith("--pathspec-from") for argument in arguments)
    pathspecs = [a for a in arguments if a[:1] != "-" or (folder / a).exists()]
    named = _staged(folder, [] if listed else pathspecs)
    if not named:
        return None
    paths = () if named == _staged(folder, []) else tuple(str(root / name) for name in named)
    return replace(about_to_commit(folder), paths=paths)


def _staged(folder: Path, pathspecs: Sequence[str]) -> list[str]:
    argv = ["git", "diff", "--cached", "--name-only", "--no-relative", "-z", "--", *pathspecs]
    return os.fsdecode(output(process.run(argv, cwd=folder, env=os.environ))).split("\0")[:-1]
