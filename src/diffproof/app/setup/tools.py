"""Every tool that a review could run here."""

from pathlib import Path

from msgspec import Struct

from diffproof.analyzers.outside import catalog
from diffproof.analyzers.registry import built_in_tools
from diffproof.app.options import Options
from diffproof.app.setup.configuration import load_here
from diffproof.workspace.repository import find_repository


class ToolState(Struct, frozen=True, kw_only=True):
    name: str
    state: str  # "built in", "installed", "missing" or "disabled".
    checks: str
    traits: tuple[str, ...] = ()
    install: str = ""


def tool_states(folder: Path, options: Options) -> list[ToolState]:
    settings = load_here(folder, options).settings
    repository = find_repository(folder)
    disabled = dict.fromkeys(settings.disabled_tools, "disabled")
    states = [
        ToolState(name=name, state=disabled.get(name, "built in"), checks=checks)
        for name, checks in built_in_tools().items()
    ]
    for tool in catalog.listing(settings, repository.root if repository else None):
        traits = {"slow": tool.slow, "networked": tool.networked, "sandboxed": tool.sandboxed}
        states.append(
            ToolState(
                name=tool.name,
                state=disabled.get(tool.name, "installed" if tool.installed else "missing"),
                checks=tool.checks,
                traits=tuple(trait for trait, holds in traits.items() if holds),
                install="" if tool.installed else tool.install,
            )
        )
    return states
