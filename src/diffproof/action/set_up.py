"""The step before the review, which installs the outside tools that fit the repository."""

import hashlib
import os
import shutil
from pathlib import Path

from diffproof.action import runner
from diffproof.action.event import fetch, open_event
from diffproof.action.inputs import Inputs, read_inputs
from diffproof.app.setup import tool_installs
from diffproof.core.change import Target
from diffproof.core.errors import ToolError
from diffproof.github.triggers import Ignored
from diffproof.workspace import process

TIMEOUT = 600


def install_tools(folder: Path, dry: bool) -> int:
    """Sets the output `key`, which names the folder's new content, if anything was installed."""
    folder.mkdir(parents=True, exist_ok=True)
    changed = False
    for name, steps in _plan(read_inputs(), folder, dry).items():
        runner.log(f"{'Would install' if dry else 'Installing'} {name}")
        try:
            for argv in () if dry else steps:
                run_installer(argv, folder)
            changed = not dry
        except ToolError as error:
            runner.announce("warning", f"{name} was not installed, so it will not run. {error}")
    if changed:
        programs = sorted(str(link.readlink()) for link in (folder / "bin").iterdir())
        runner.set_outputs({"key": hashlib.sha256(repr(programs).encode()).hexdigest()[:16]})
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


def run_installer(argv: list[str], folder: Path) -> None:
    if argv[0] == "micromamba" and not shutil.which("micromamba"):
        # GitHub's runners come with conda instead.
        conda = shutil.which("conda") or f"{os.environ.get('CONDA', '')}/bin/conda"
        argv = [conda, *argv[1:], "--override-channels"]
    # Not in the checkout, where an installer would read the pull request's .npmrc.
    done = process.run(argv, cwd=folder, timeout=TIMEOUT)
    if done.returncode:
        raise ToolError(done.stderr.decode(errors="replace").strip()[-500:])
