"""What is ready here, what is missing, and the remedy."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from diffproof.analyzers.outside.catalog import asked_for
from diffproof.app.hooks.installing import hook_states
from diffproof.app.models import mode_of
from diffproof.app.options import Options
from diffproof.app.setup.configuration import load_here
from diffproof.app.setup.tools import tool_states
from diffproof.core.settings import Settings
from diffproof.core.wording import count, some
from diffproof.llm.probe import probe
from diffproof.workspace import sandbox, toolchain
from diffproof.workspace.repository import find_repository


class Check(Struct, frozen=True):
    name: str
    # `missing` is something optional; a `problem` keeps reviews from completing.
    state: Literal["ok", "missing", "problem"]
    detail: str
    remedy: str = ""


def status(folder: Path, options: Options) -> list[Check]:
    config = load_here(folder, options)
    origins = ", ".join(dict.fromkeys(config.origins.values())) or "the defaults"
    return [
        _repository(folder),
        Check("Settings", "ok", f"Mode {mode_of(config.settings)}; from {origins}."),
        *(Check("Settings", "missing", notice) for notice in config.notices),
        *_models(config.settings),
        *_tools(folder, options, config.settings),
        *_hooks(folder),
        _sandbox(),
    ]


def _repository(folder: Path) -> Check:
    if repository := find_repository(folder):
        return Check("Repository", "ok", str(repository.root))
    return Check("Repository", "missing", "None here.", "Change to one, or run `git init`.")


def _models(settings: Settings) -> list[Check]:
    checks = [
        Check("Model", "ok" if p.reachable else "problem", f"{p.name}: {p.detail}", p.remedy)
        for p in probe(settings)
    ]
    remedy = "Run `diffproof config set model PROVIDER:NAME`."
    if mode_of(settings) == "quick":
        return checks or [Check("Model", "missing", "None is set.", remedy)]
    return checks or [Check("Model", "problem", f"Mode {settings.mode} needs one.", remedy)]


def _tools(folder: Path, options: Options, settings: Settings) -> list[Check]:
    tools = tool_states(folder, options)
    ready = [tool.name for tool in tools if tool.state in ("built in", "installed")]
    missing = [tool for tool in tools if tool.state == "missing"]
    checks = [Check("Tools", "ok", some(ready, len(ready)))]
    checks += [
        Check("Tools", "problem", f"{tool.name} is enabled but not installed.", tool.install)
        for tool in missing
        if tool.name in asked_for(settings)
    ]
    if missing:
        detail = f"{count(len(missing), 'optional tool')} not installed."
        checks.append(Check("Tools", "missing", detail, "See `diffproof review --list-tools`."))
    return checks


def _hooks(folder: Path) -> list[Check]:
    if not (repository := find_repository(folder)):
        return []
    if active := [hook.name for hook in hook_states(repository) if hook.state == "installed"]:
        return [Check("Hooks", "ok", ", ".join(active))]
    return [Check("Hooks", "missing", "None is installed.", "Run `diffproof hooks install`.")]


def _sandbox() -> Check:
    if fault := sandbox.fault_of(toolchain.find("bwrap", toolchain.search_path())):
        detail = f"Tests and some linters cannot run: {fault}."
        return Check("Sandbox", "missing", detail, "Install bubblewrap and allow user namespaces.")
    return Check("Sandbox", "ok", "bubblewrap")
