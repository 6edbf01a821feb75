"""What a tool reports on head and did not report on base."""

import re
from collections.abc import Sequence
from functools import cache, partial

from msgspec.structs import replace

from diffproof.analyzers.baseline import Problem, introduced
from diffproof.analyzers.job import Job
from diffproof.analyzers.outside.grading import Result
from diffproof.analyzers.outside.running import Runner
from diffproof.analyzers.outside.tool import Tool
from diffproof.core.change import FileChange
from diffproof.core.errors import ToolError
from diffproof.core.finding import Citation, Finding
from diffproof.core.gate import blocks
from diffproof.core.hashing import sha256
from diffproof.workspace.opening import Workspace
from diffproof.workspace.tree import Tree

MAX_TITLE = 120
SILENCED = "The change silences it with a comment, which a person should approve."


def new_findings(job: Job, runner: Runner, files: Sequence[FileChange]) -> list[Finding] | None:
    """None if there was nothing for the tool to run on."""
    workspace, tool = job.workspace, runner.tool
    paths = [file.path for file in files]
    if not runner.units(workspace.head, paths):
        return None
    head = _relevant(tool, runner.results(workspace.head, paths), files)
    seen = set(head)
    hidden = [r for r in _without_new_pragmas(workspace, runner, files) if r not in seen]
    if not head and not hidden:
        return []
    # A new file has no old path, but the project that it joins may have old problems.
    before = [file.old_path or file.path for file in files]
    if tool.finds_advisories:
        return _new_advisories(workspace, tool, head, runner.results(workspace.base, before))
    problems = [_problem(tool, workspace.head, result) for result in head]
    for result in hidden:
        problem = _problem(tool, workspace.head, result)
        if blocks(problem.finding, job.settings):
            problems.append(replace(problem, finding=replace(problem.finding, disputed=SILENCED)))
    try:
        base = runner.results(workspace.base, before)
    except ToolError:
        # The change may be the one that makes the tool work. What it wrote is surely its own.
        changed = {file.path: file for file in files}
        return [p.finding for p in problems if _written(changed.get(p.finding.path), p.finding)]
    return introduced(workspace, problems, [_problem(tool, workspace.base, r) for r in base])


def _written(file: FileChange | None, found: Result | Finding) -> bool:
    hunks = file.hunks if file else ()
    return any(h.added and h.new_start <= found.end_line and found.line < h.new_end for h in hunks)


def _relevant(tool: Tool, results: Sequence[Result], files: Sequence[FileChange]) -> list[Result]:
    """Only a tool that checks a project can tell that a change broke some other file."""
    changed = {file.path: file for file in files}

    def relevant(result: Result) -> bool:
        if result.path not in changed:
            return bool(tool.project) and result.severity not in ("low", "info")
        return result.category != "duplication" or _written(changed[result.path], result)

    return list(filter(relevant, results))


def _without_new_pragmas(
    workspace: Workspace, runner: Runner, files: Sequence[FileChange]
) -> list[Result]:
    """What the tool would say if someone else's change had added no comment to silence it."""
    tool, edits = runner.tool, {}
    for file in files if workspace.untrusted and tool.pragma else ():
        before = workspace.head.lines(file.path)
        lines = list(before)
        for number in file.added_lines():
            lines[number - 1] = re.sub(tool.pragma, " ", lines[number - 1])
        if lines != before:
            edits[file.path] = "".join(f"{line}\n" for line in lines)
    if not edits:
        return []
    return _relevant(tool, runner.results(workspace.head, [f.path for f in files], edits), files)


def _problem(tool: Tool, tree: Tree, result: Result) -> Problem:
    finding = _finding(tool, tree, result)
    if result.category != "secret":
        # Numbers are lines and counts, which move while the problem stays.
        return Problem(finding, re.sub(r"\d+", "", result.message))
    tree.conceal(result.path, finding.line, finding.end_line)
    text = "".join("".join(tree.lines(result.path)[finding.line - 1 : finding.end_line]).split())
    return Problem(finding, sha256(text.encode()))


def _finding(tool: Tool, tree: Tree, result: Result) -> Finding:
    last = max(len(tree.lines(result.path)), 1)
    line = min(max(result.line, 1), last)
    rule = f"{tool.name}/{result.rule.removeprefix(f'{tool.name}/')}"
    first = result.message.partition("\n")[0].rstrip(".")
    return Finding(
        path=result.path,
        line=line,
        end_line=min(max(result.end_line, line), last),
        severity=result.severity,
        category=result.category,
        rule=rule,
        title=first if len(first) <= MAX_TITLE else f"{first[:MAX_TITLE].rpartition(' ')[0]}…",
        message=result.message,
        sources=(tool.name,),
        evidence=(Citation(kind="tool", path=result.path, line=line, detail=f"{rule}: {first}"),),
    )


def _new_advisories(
    workspace: Workspace, tool: Tool, head: Sequence[Result], base: Sequence[Result]
) -> list[Finding]:
    """Lock files are rewritten whole, so an advisory is known by its package, not by its line."""
    from diffproof.analyzers.outside.reachability import Reach, line_of

    moved = {file.old_path: file.path for file in workspace.change.files}
    old = {(moved.get(r.path, r.path), r.rule, r.advisory.package) for r in base if r.advisory}
    reach = cache(partial(Reach, workspace.head))
    findings = []
    for result in head:
        advisory = result.advisory
        if advisory and (result.path, result.rule, advisory.package) not in old:
            line = line_of(workspace.head, result.path, advisory)
            finding = _finding(tool, workspace.head, replace(result, line=line))
            findings.append(reach(advisory.ecosystem).labelled(finding, advisory))
    return findings
