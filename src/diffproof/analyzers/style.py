"""TODOs, tab indentation and long lines on the lines that the change adds. Strict level only."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from diffproof.analyzers.job import Job
from diffproof.core.change import FileChange
from diffproof.core.finding import Finding
from diffproof.core.review import Analysis
from diffproof.workspace.exclusions import SOURCE
from diffproof.workspace.opening import Workspace
from diffproof.workspace.syntax import extension

MAX_COLUMNS = 120
TODO = r"(^|\s)(#|//[/!]?|/?\*+|--|<!--)\s*(TODO|FIXME|XXX|HACK)\b"
QUOTED = r""""[^"]*"|'[^']*'"""


class Check(NamedTuple):
    title: str
    message: str


CHECKS = {
    "todo": Check("Unfinished work", "Do it now, or move the note to the issue tracker."),
    "tab-indent": Check("Indented with tabs", "Indent with spaces."),
    "long-line": Check(f"Line over {MAX_COLUMNS} characters", "Break it up."),
}


def run(job: Job) -> Analysis:
    workspace = job.workspace
    files = [file for file in workspace.change.reviewable() if extension(file.path) in SOURCE]
    written = [file for file in files if file.status != "deleted"]
    moved = {
        line.strip()
        for file in files
        for hunk in file.hunks
        for line in workspace.base.lines(file.old_path or "")[hunk.old_start - 1 : hunk.old_end - 1]
    }
    findings = [finding for file in written for finding in _findings(workspace, file, moved)]
    return Analysis(findings=tuple(findings), tools=("style",) if written else ())


def _findings(workspace: Workspace, file: FileChange, moved: set[str]) -> Iterator[Finding]:
    lines = workspace.head.lines(file.path)
    old = workspace.base.text(file.old_path or "") or ""
    tabs_settled = extension(file.path) == "go" or "\n\t" in old
    for number in file.added_lines():
        line = "".join(lines[number - 1 : number])
        names = []
        if line.strip() not in moved:
            names += ["todo"] if re.search(TODO, re.sub(QUOTED, "", line)) else []
            names += ["long-line"] if len(line) > MAX_COLUMNS and "://" not in line else []
        if line.startswith("\t") and not tabs_settled:
            names.append("tab-indent")
            tabs_settled = True  # Once a file says it all.
        for name in names:
            yield Finding(
                path=file.path,
                line=number,
                end_line=number,
                severity="info",
                category="style",
                rule=f"style/{name}",
                title=CHECKS[name].title,
                message=CHECKS[name].message,
                sources=("style",),
            )
