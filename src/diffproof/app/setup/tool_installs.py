"""Which outside tools to install before a review."""

from pathlib import Path

from diffproof.analyzers.outside import install
from diffproof.app.options import Options
from diffproof.app.setup import configuration
from diffproof.core.change import Target
from diffproof.workspace.opening import open_workspace


def plan(root: Path, target: Target, options: Options, into: Path) -> dict[str, list[list[str]]]:
    """Each tool's commands. The settings are policy, so a change cannot leave a tool out."""
    with open_workspace(root, target) as workspace:
        config = configuration.load(workspace.policy, workspace.repository, options)
        return install.commands(list(workspace.head.files), into, config.settings)
