"""The outside tools that we know, the user's own, and which of them are installed."""

import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import rtoml
from msgspec import Struct
from msgspec.structs import replace

from diffproof.core.settings import Settings
from diffproof.core.tool_settings import ToolSettings
from diffproof.workspace import toolchain

if TYPE_CHECKING:
    from diffproof.analyzers.outside.tool import Tool

FOLDER = Path(__file__).with_name("tools")
SCRIPT = r"(?:\./)?([\w.-][\w-]*[./][\w./-]*\w)"
INSTALLERS = {
    "pypi": "pipx install '{}'",
    "npm": "npm install --global {}",
    "conda-forge": "conda install -c conda-forge {}",
}


class Listed(Struct, frozen=True, kw_only=True):
    name: str
    checks: str
    installed: bool
    install: str  # How to get it.
    slow: bool
    networked: bool
    sandboxed: bool


def names(settings: Settings) -> list[str]:
    return sorted({*_texts(), *settings.tools})


def every(settings: Settings) -> list["Tool"]:
    return [load(name, settings) for name in names(settings)]


def listing(settings: Settings, checkout: Path | None = None) -> list[Listed]:
    """Every tool. With a checkout, the programs among its dependencies count as installed."""
    path = search_path()
    return [
        Listed(
            name=tool.name,
            checks=tool.checks,
            installed=locate(tool, path, checkout) is not None,
            install=how_to_get(tool),
            slow=tool.slow,
            networked=tool.networked,
            sandboxed=tool.sandboxed,
        )
        for tool in every(settings)
    ]


def load(name: str, settings: Settings) -> "Tool":
    if name in settings.tools:
        return _custom(name, settings.tools[name])
    tool = _parsed(name)
    # The user's rules may be for any language.
    return replace(tool, files=("*",)) if tool.custom_rules and settings.custom_rules else tool


def asked_for(settings: Settings) -> set[str]:
    """The tools without which a review is incomplete. To write one, or rules for one, is to ask."""
    asked = {*settings.enabled_tools, *settings.tools, *["semgrep"] * bool(settings.custom_rules)}
    return asked.difference(settings.disabled_tools)


def candidates(settings: Settings, path: str, checkout: Path | None) -> Iterator["Tool"]:
    """The tools that are asked for or might be installed, found without parsing the others."""
    asked = asked_for(settings)
    folders = path.split(os.pathsep)
    folders += [f"{checkout}/node_modules/.bin", f"{checkout}/vendor/bin"] if checkout else []
    for name in names(settings):
        if name in settings.disabled_tools:
            continue
        # A data file's first line names its program.
        program = "" if name in asked else _texts()[name].split('"', 2)[1]
        if name in asked or any(os.access(f"{folder}/{program}", os.X_OK) for folder in folders):
            yield load(name, settings)


def search_path() -> str:
    """The user's PATH, then the folder of the programs that were installed with us."""
    return f"{toolchain.search_path()}{os.pathsep}{Path(sys.executable).parent}"


def locate(tool: "Tool", path: str, checkout: Path | None) -> Path | None:
    """A tool's program. A relative path is one of the reviewed repository's files."""
    if "/" in tool.program and not tool.program.startswith("/"):
        return Path(tool.program)
    if tool.own_program and checkout:
        own = checkout / tool.dependencies / tool.own_program
        if own.is_file():
            return own
    return toolchain.find(tool.program, path)


def how_to_get(tool: "Tool") -> str:
    if tool.get or not tool.package:
        return tool.get
    return INSTALLERS[tool.package.registry].format(tool.package.name)


@cache
def _texts() -> dict[str, str]:
    return {file.stem: file.read_bytes().decode() for file in FOLDER.iterdir()}


@cache
def _parsed(name: str) -> "Tool":
    from diffproof.analyzers.outside.tool import Tool

    return msgspec.convert(rtoml.loads(_texts()[name]) | {"name": name}, Tool)


def _custom(name: str, given: ToolSettings) -> "Tool":
    from diffproof.analyzers.outside.grading import BY_LEVEL
    from diffproof.analyzers.outside.tool import Tool

    # A script that the command starts is policy, like the command itself.
    scripts = [found[1] for word in given.command[:2] if (found := re.fullmatch(SCRIPT, word))]
    return Tool(
        name=name,
        program=given.command[0],
        args=given.command[1:],
        checks=f"Your own tool, for {', '.join(given.files)}",
        get=f"put {given.command[0]} on PATH",
        files=given.files,
        config=(*given.config, *scripts),
        context=("*",) if given.runs_code else (),
        dependencies="node_modules",
        starts=(*given.command[1:2], *toolchain.INTERPRETERS),
        slow=given.slow,
        sandboxed=given.runs_code,
        timeout=given.timeout,
        exit_codes=(),
        grades=BY_LEVEL,
    )
