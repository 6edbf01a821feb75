"""Commands that install tools at their pinned versions. A review never runs them.

`python -m diffproof.analyzers.outside.install FOLDER` installs all of them, for our own tests.
"""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from diffproof.analyzers.outside import catalog
from diffproof.analyzers.outside.tool import Package, Tool, matcher
from diffproof.core.settings import Settings

Argv = list[str]


def commands(paths: Sequence[str], folder: Path, settings: Settings) -> dict[str, list[Argv]]:
    """What to run, in order, for each tool that a review of these paths would use.

    The programs appear in `folder`/bin, which must lie outside the checkout. Those that are
    already there at the pinned version are left out.
    """
    tools = catalog.every(settings)
    fitting = [t for t in tools if _would_run(t, settings) and any(map(matcher(t.files), paths))]
    return _missing([t for t in fitting if t.package and not t.package.unofficial], folder)


def _would_run(tool: Tool, settings: Settings) -> bool:
    if tool.name in settings.enabled_tools:
        return True
    unasked = tool.when == "installed" or (tool.when == "strict" and settings.level == "strict")
    own = tool.networked or tool.own_program
    return unasked and not own and tool.name not in settings.disabled_tools


def _missing(tools: Sequence[Tool], folder: Path) -> dict[str, list[Argv]]:
    steps = {}
    for tool in {tool.program: tool for tool in reversed(tools)}.values():
        if package := tool.package:
            place = folder.absolute() / f"{tool.program}-{package.version}"
            programs = "node_modules/.bin" if package.registry == "npm" else "bin"
            program, link = place / programs / tool.program, place.parent / "bin" / tool.program
            # The link is made last, so an interrupted install is done again.
            if not (link.exists() and link.resolve() == program.resolve()):
                linking = [
                    ["mkdir", "-p", str(link.parent)],
                    ["ln", "-sf", str(program), str(link)],
                ]
                steps[tool.name] = [*_fetch(package, str(place)), *linking]
    return dict(sorted(steps.items()))


def _fetch(package: Package, place: str) -> list[Argv]:
    sign = "@" if package.registry == "npm" else "=="
    wanted = [f"{package.name}{sign}{package.version}", *package.companions]
    if package.registry == "npm":
        return [["npm", "install", "--silent", "--ignore-scripts", "--prefix", place, *wanted]]
    if package.registry == "conda-forge":
        return [["micromamba", "create", "-qy", "-p", place, "-c", "conda-forge", *wanted]]
    # -I keeps modules of the current folder, which may be someone else's change, from loading.
    pip = [f"{place}/bin/python", "-I", "-m", "pip", "install", "-q", *wanted]
    return [[sys.executable, "-I", "-m", "venv", "--clear", place], pip]


if __name__ == "__main__":
    for name, steps in _missing(catalog.every(Settings()), Path(sys.argv[1])).items():
        print(f"Installing {name}", flush=True)
        for step in steps:
            subprocess.run(step, check=True)
