"""Conflict markers, and files that parsed at base and no longer do. Python is left to ruff."""

import re

from diffproof.analyzers.data_syntax import (
    Fault,
    json_fault,
    json_lines_fault,
    toml_fault,
    yaml_fault,
)
from diffproof.analyzers.job import Job
from diffproof.core.change import FileChange
from diffproof.core.finding import Citation, Finding, Severity
from diffproof.core.path_kinds import is_fixture, is_test
from diffproof.core.review import Analysis
from diffproof.workspace.opening import Workspace
from diffproof.workspace.syntax import extension, language_of
from diffproof.workspace.tree import Tree

# A row of = alone may underline a heading, and SEARCH and REPLACE mark an edit for a model.
MARKER = r"(<{7}( (?!SEARCH$)|$)|>{7} (?!REPLACE$))"
BROKEN_NAME = r"(?i)invalid|broken|malformed|corrupt|(^|[/_.-])(bad|errors?|fail\w*|ui)[/_.-]"


def run(job: Job) -> Analysis:
    workspace = job.workspace
    files = [file for file in workspace.change.files if _is_checked(file)]
    # A conflict breaks the syntax too, and saying so would add nothing.
    found = [f for file in files for f in _conflicts(workspace, file) or _breakage(workspace, file)]
    # In source code, a fault of which we are unsure is most often a gap in the grammar.
    leads = dict.fromkeys(f for f in found if f.severity != "high" and language_of(f.path))
    return Analysis(
        findings=tuple(finding for finding in found if finding not in leads),
        leads=tuple(leads),
        tools=("syntax",) if files else (),
    )


def _is_checked(file: FileChange) -> bool:
    """Lock files are skipped elsewhere, but they are where conflicts are most often left."""
    wanted = not file.skip or file.skip.startswith(("lock file", "generated"))
    return wanted and file.content == "text" and file.status != "deleted"


def _conflicts(workspace: Workspace, file: FileChange) -> list[Finding]:
    text = workspace.head.text(file.path) or ""
    if ("<<<<<<<" not in text and ">>>>>>> " not in text) or is_fixture(file.path):
        return []
    lines, added = workspace.head.lines(file.path), set(file.added_lines())
    markdown = extension(file.path) in ("md", "mdx")
    spans: list[tuple[int, int]] = []
    fenced = shown = opened = False
    for number, line in enumerate(lines, 1):
        fenced ^= markdown and line.startswith("```")
        # In a fence that the change also wrote, a conflict is being shown.
        if line.startswith("```") and fenced:
            shown = number in added
        if number in added and re.match(MARKER, line) and not (fenced and shown):
            start = spans.pop()[0] if opened and line[0] == ">" else number
            spans.append((start, number))
            opened = line[0] == "<"
    if spans and is_test(file.path) and (root := workspace.head.syntax(file.path)):
        spans = spans if root.find(kind="ERROR") else []  # Or else they are inside strings.
    message = "Git's markers are still in the file. Keep the right lines, and delete the markers."
    title = "Unresolved merge conflict"
    return [
        _finding(file.path, span, "conflict-marker", "high", title, message, lines[span[0] - 1][:7])
        for span in spans
    ]


def _breakage(workspace: Workspace, file: FileChange) -> list[Finding]:
    path, old_path = file.path, file.old_path
    on_purpose = is_fixture(path) or (is_test(path) and re.search(BROKEN_NAME, path))
    if file.skip or not file.hunks or (file.partial and old_path) or on_purpose:
        return []
    old = workspace.base.text(old_path) if old_path else None
    fault = _fault(workspace.head, path, old)
    before = _fault(workspace.base, old_path, old) if fault and old_path else None
    # A gap in the grammar at base does not excuse a sure fault at head.
    if not fault or (before and (before.sure or not fault.sure)):
        return []
    line = max(1, min(fault.line, len(workspace.head.lines(path))))
    doubt = "" if fault.sure else " If your tools accept it, it is syntax that we do not know."
    return [
        _finding(
            path,
            (line, line),
            "broken",
            "high" if fault.sure else "medium",
            "The file no longer parses" if old_path else "The file does not parse",
            f"The parser stops at line {line}: {fault.reason}.{doubt}",
            fault.reason,
        )
    ]


def _fault(tree: Tree, path: str, old: str | None) -> Fault | None:
    match extension(path):
        case "json" | "jsonc":
            return json_fault(tree.text(path) or "", path, old)
        case "jsonl" | "ndjson":
            return json_lines_fault(tree.text(path) or "")
        case "yaml" | "yml":
            return yaml_fault(tree.text(path) or "", path)
        case "toml":
            return toml_fault(tree.text(path) or "")
    if language_of(path) in (None, "python"):
        return None
    from diffproof.analyzers.code_syntax import code_fault

    return code_fault(tree, path)


def _finding(
    path: str,
    lines: tuple[int, int],
    name: str,
    severity: Severity,
    title: str,
    message: str,
    detail: str,
) -> Finding:
    return Finding(
        path=path,
        line=lines[0],
        end_line=lines[1],
        severity=severity,
        category="correctness",
        rule=f"syntax/{name}",
        title=title,
        message=message,
        sources=("syntax",),
        evidence=(Citation(kind="tool", path=path, line=lines[0], detail=detail),),
    )
