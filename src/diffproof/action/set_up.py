"""The step before the review, which installs the outside tools that fit the repository."""

import os
import shutil
from pathlib import Path

from diffproof.action import runner
from diffproof.action.event import fetch, open_event
from diffproof.action.inputs import Inputs, read_inputs
from diffproof.app.setup import tool_installs
from diffproof.core.change import Target
from diffproof.core.errors import ToolError
from diffproof.core.hashing import sha256
from diffproof.github.triggers import Ignored
from diffproof.workspace import process

TIMEOUT = 600


def install_tools(folder: Path, dry: bool) -> int:
    """Sets the output `key`, which names the folder's new content, if anything was installed."""
    folder.mkdir(parents=True, exist_ok=True)
    changed = False
    for name, steps in _plan(read_inputs(), folder, dry).items():
        runner.log(f"{'Would install' if dry else 'Installing'} {name}")
        if dry:
            continue
        if (problem := install(steps, folder)) is None:
            changed = True
        else:
            runner.announce("warning", f"{name} was not installed, so it will not run. {problem}")
    if changed:
        programs = sorted(str(link.readlink()) for link in (folder / "bin").iterdir())
        runner.set_outputs({"key": sha256(repr(programs).encode())[:16]})
    return 0


def _plan(inputs: Inputs, folder: Path, dry: bool) -> dict[str, list[list[str]]]:
    if inputs.event == "push":  # What the default branch caches, every pull request can use.
        root, target = inputs.workspace, Target(kind="range", base="HEAD", untrusted=True)
    else:
        with open_event(inputs, dry) as asked:
            if isinstance(asked, Ignored):
                return {}
            root, target = fetch(asked)[0].root, asked.pull.target()
    return tool_installs.plan(root, target, inputs.options, folder)


def install(steps: list[list[str]], folder: Path) -> str | None:
    """Why the tool could not be installed, if it could not."""
    for argv in steps:
        try:
            # Not in the checkout, where an installer would read the pull request's .npmrc.
            done = process.run(_on_a_runner(argv), cwd=folder, timeout=TIMEOUT)
        except ToolError as error:
            return str(error)
        if done.returncode:
            return done.stderr.decode(errors="replace").strip()[-500:]
    return None


def _on_a_runner(argv: list[str]) -> list[str]:
    """GitHub's runners come with conda in place of micromamba."""
    if argv[0] != "micromamba" or shutil.which("micromamba"):
        return argv
    conda = shutil.which("conda") or f"{os.environ.get('CONDA', '')}/bin/conda"
    return [conda, *argv[1:], "--override-channels"]
