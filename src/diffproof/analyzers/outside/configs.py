"""A tool's config, read as policy so that someone else's change cannot set its own rules."""

import re
from collections.abc import Iterable, Iterator
from posixpath import join, normpath

from diffproof.analyzers.job import Job
from diffproof.analyzers.outside.tool import Tool
from diffproof.core.errors import ToolError
from diffproof.workspace.policy import Policy
from diffproof.workspace.tree import UNSAFE_PATH

RULES = "diffproof-rules"


def folders_above(path: str) -> Iterator[str]:
    """The folders that hold a path, nearest first; the last is "", the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def policy_files(job: Job, tool: Tool, paths: Iterable[str]) -> dict[str, str]:
    """The text of each config file that bears on the paths, by its place in the tool's copy."""
    policy = job.workspace.policy
    folders = sorted({folder for path in paths for folder in folders_above(path)})
    places = [join(folder, name) for folder in folders for name in tool.config]
    found = {place: policy.text(place) for place in places if not UNSAFE_PATH.search(place)}
    present = {place: text for place, text in found.items() if text is not None}
    files = tool.defaults | {
        p: text for p, text in present.items() if re.search(tool.usable_config, text)
    }
    if tool.custom_rules:
        rules = [text for entry in job.settings.custom_rules for text in _rules(policy, entry)]
        files |= {f"{RULES}/custom-{n}.yml": text for n, text in enumerate(rules)}
    return files


def _rules(policy: Policy, entry: str) -> list[str]:
    path = normpath(entry)
    texts = []
    if not UNSAFE_PATH.search(path):
        below = [file for file in policy.under(path) if file.endswith((".yml", ".yaml"))]
        # Semgrep's convention for the fixtures that lie beside rules.
        files = [file for file in [path, *below] if ".test." not in file]
        texts = [text for text in map(policy.text, files) if text]
    if not texts:
        raise ToolError(
            f"`custom_rules` names '{entry}', which holds no rules.",
            "Name a YAML file or a folder in the repository; for a pull request, on its base.",
        )
    return texts
