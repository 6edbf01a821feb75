"""The Action's inputs, and what the runner says about the run."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from diffproof.action.runner import variable
from diffproof.app.options import Options
from diffproof.app.pulls.publication import Poster
from diffproof.core.config import Layer, from_text, resolve
from diffproof.core.errors import UsageError, unknown_name
from diffproof.github.credentials import checked
from diffproof.github.host import NAME
from diffproof.llm.providers import PROVIDERS

SETTINGS = ("model", "base-url", "mode", "budget-usd", "enabled-tools", "disabled-tools")


class Inputs(Struct, frozen=True, kw_only=True):
    event: str
    payload: Any
    repo: str
    workspace: Path
    token: str | None
    options: Options
    poster: Poster
    quick_forks: bool
    coverage_report: Path | None
    min_coverage: float
    coverage_only: bool
    workflow: str  # The path of its file.

    def __repr__(self) -> str:
        return f"Inputs({self.event} in {self.repo})"


def read_inputs() -> Inputs:
    event = variable("GITHUB_EVENT_NAME", "Outside a GitHub workflow, use `diffproof review --pr`.")
    payload = _payload(variable("GITHUB_EVENT_PATH"))
    if event == "pull_request_target":
        raise UsageError(
            "diffproof does not run on `pull_request_target`, which gives secrets to any fork.",
            "Use `pull_request`. For a fork, a maintainer then comments `/diffproof review`.",
        )
    repo = variable("GITHUB_REPOSITORY")
    if not re.fullmatch(NAME, repo):
        raise UsageError("GITHUB_REPOSITORY is not OWNER/NAME.")
    token = _secret("github-token") or os.environ.get("GITHUB_TOKEN", "").strip()
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or Path.cwd())
    report, poster = _input("coverage-report"), _poster()
    coverage_only = _choice("coverage-only", ("false", "true")) == "true"
    if coverage_only and (not report or poster.name == Poster().name):
        raise UsageError(
            "`coverage-only` needs a report, and a check that cannot pass for the review's.",
            "Set `coverage-report`, and a `name` such as `diffproof coverage`.",
        )
    # OWNER/NAME/.github/workflows/FILE@REF
    workflow = os.environ.get("GITHUB_WORKFLOW_REF", "").partition("@")[0].split("/", 2)[-1]
    return Inputs(
        event=event,
        payload=payload,
        repo=repo,
        workspace=workspace,
        token=checked(token, "`github-token`").token if token else None,
        options=_options(),
        poster=poster,
        quick_forks=_choice("forks", ("incomplete", "quick")) == "quick",
        coverage_report=workspace / report if report else None,
        min_coverage=_number("min-coverage", 80, 100),
        coverage_only=coverage_only,
        workflow=workflow,
    )


def _options() -> Options:
    given = {name.replace("-", "_"): _input(name) for name in SETTINGS}
    # In a workflow file, a list is as often written down the page as with commas.
    flags = {k: from_text(k, v.replace("\n", ",")) for k, v in given.items() if v}
    # Checked here, so that an error names the input.
    resolve([Layer(f"the input `{k.replace('_', '-')}`", {k: v}) for k, v in flags.items()])
    if _input("enable-memory"):
        flags["memory"] = _choice("enable-memory", ("true", "false")) == "true"
    keys = None
    if key := _secret("api-key"):
        model = given["model"] or os.environ.get("DIFFPROOF_MODEL", "")
        if not model:
            raise UsageError("`api-key` is set but `model` is not.", "Add `model: PROVIDER:NAME`.")
        provider = PROVIDERS.get(model.partition(":")[0].strip().lower())
        keys = {**os.environ, **dict.fromkeys(provider.key_variables if provider else (), key)}
    return Options(flags=flags, interface="action", keys=keys)


def _poster() -> Poster:
    name = _input("name") or Poster().name
    return Poster(
        name=name,
        scope=name,
        max_comments=int(_number("max-comments", Poster().max_comments, 50)),
        advisory=_choice("advisory", ("false", "true")) == "true",
    )


def _variables(name: str) -> tuple[str, str]:
    """As action.yml passes an input, and as the runner itself would."""
    return f"INPUT_{name.upper().replace('-', '_')}", f"INPUT_{name.upper()}"


def _input(name: str) -> str:
    return next(filter(None, (os.environ.get(v, "").strip() for v in _variables(name))), "")


def _secret(name: str) -> str:
    """Read once, so that no child process inherits it."""
    value = _input(name)
    for spelling in _variables(name):
        os.environ.pop(spelling, None)
    return value


def _choice(name: str, valid: Sequence[str]) -> str:
    """The first is the default."""
    value = _input(name).lower() or valid[0]
    if value not in valid:
        raise unknown_name("value", value, valid, f"the input `{name}`")
    return value


def _number(name: str, default: float, most: float) -> float:
    text = _input(name).removesuffix("%").strip() or str(default)
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", text) or float(text) > most:
        raise UsageError(f"The input `{name}` is '{text}'.", f"Give a number from 0 to {most:g}.")
    return float(text)


def _payload(path: str) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"Cannot read the event in {path}: {error}.") from None
