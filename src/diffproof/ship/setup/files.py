"""The files that `init` adds."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from diffproof import __version__
from diffproof.app.setup.configuration import REPOSITORY_FILE, read_file
from diffproof.core.errors import UsageError
from diffproof.ship.setup.stacks import Stack

CI, REVIEW = ".github/workflows/ci.yml", ".github/workflows/diffproof.yml"
PLACEHOLDER = f"OWNER/diffproof@v{__version__}"
LIVE = """\
on:
  pull_request:
    types: [opened, reopened, ready_for_review, synchronize, edited]
  merge_group:"""
# A placeholder would fail on every pull request, or run whatever a stranger put under that name.
DORMANT = """\
# Switched off. To turn it on, name the Action's repository on the last line, and
# replace the next line with: on: [pull_request, merge_group]
on: workflow_dispatch"""
CONFIG = """\
# Review settings for this repository. `diffproof config --help` lists them all.
# A model is each person's own choice: `diffproof config set model PROVIDER:NAME`.

fail_on = ["critical", "high"]
ignore = []
"""


def wanted(root: Path, stacks: Sequence[Stack], branch: str, action: str | None) -> dict[str, str]:
    """By path, less what the project has under this or another name."""
    if action and not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+", action, re.ASCII):
        raise UsageError(f"'{action}' does not name an Action.", "Write it as OWNER/NAME@REF.")
    workflows = {f: read_file(f) for f in root.glob(".github/workflows/*.y*ml") if f.is_file()}
    ours = [
        f for f, text in workflows.items() if re.search(r"uses:\s*['\"]?[\w.-]+/diffproof@", text)
    ]
    ours += [f for f in workflows if f.stem == "diffproof"]
    has_ci = any("pull_request" in text for f, text in workflows.items() if f not in ours)
    pyproject = root / "pyproject.toml"
    configured = pyproject.is_file() and "tool.diffproof" in read_file(pyproject)
    ignored = dict.fromkeys([".env", ".DS_Store", *(line for s in stacks for line in s.ignored)])
    review = _template("diffproof.yml").replace("<trigger>", LIVE if action else DORMANT)
    files = {
        "README.md": "" if has_named(root, "readme") else _readme(root, stacks),
        ".gitignore": "".join(f"{line}\n" for line in ignored),
        REPOSITORY_FILE: "" if configured else CONFIG,
        CI: _ci(stacks, branch) if stacks and not has_ci else "",
        REVIEW: "" if ours else review.replace("<action>", action or PLACEHOLDER),
    }
    taken = {path for path in files if (root / path).exists() or (root / path).is_symlink()}
    return {path: text for path, text in files.items() if text and path not in taken}


def has_named(root: Path, *stems: str) -> bool:
    return any(file.name.lower().startswith(stems) for file in root.iterdir())


def _template(name: str) -> str:
    return (Path(__file__).with_name("templates") / name).read_text("utf-8")


def _readme(root: Path, stacks: Sequence[Stack]) -> str:
    tests = "".join(f"    {stack.tests}\n" for stack in stacks if stack.tests)
    return f"# {root.name}\n" + f"\n## Tests\n\n{tests}" * bool(tests)


def _ci(stacks: Sequence[Stack], branch: str) -> str:
    text = _template("ci.yml").replace("<branch>", json.dumps(branch))
    for stack in stacks:
        text += _template("job.yml").replace("<job>", stack.job)
        steps = [stack.setup, *([f"run: {command}"] for command in stack.commands)]
        text += "".join("      - " + "\n        ".join(lines) + "\n" for lines in steps if lines)
    return text
