"""Which tools run, on which files, and what it means when one cannot."""

import re
from collections.abc import Callable, Sequence

from diffproof.analyzers.job import Job
from diffproof.analyzers.outside import catalog
from diffproof.analyzers.outside.configs import policy_files
from diffproof.analyzers.outside.tool import Garbled, Tool, matcher
from diffproof.analyzers.registry import join
from diffproof.core.change import FileChange
from diffproof.core.errors import ToolError
from diffproof.core.review import Analysis, Gap
from diffproof.workspace import threads
from diffproof.workspace.opening import Workspace
from diffproof.workspace.syntax import extension

AT_ONCE = 4  # Most tools use every core by themselves.


def start_those_that_fit(job: Job, tools: Sequence[Tool], path: str) -> Callable[[], Analysis]:
    wanted = [(tool, _files(tool, job.workspace)) for tool in tools if _wanted(tool, job)]
    fitting = [(tool, files) for tool, files in wanted if files]
    if not fitting:
        return Analysis
    return lambda: join(threads.each(lambda pair: _attempt(job, *pair, path), fitting, AT_ONCE))


def _wanted(tool: Tool, job: Job) -> bool:
    if tool.name in job.settings.enabled_tools:
        return True
    if tool.networked or (job.hurried and tool.slow):
        return False
    whole_tree = job.workspace.base.oid == job.workspace.scratch.empty_tree
    return tool.when != "strict" or job.settings.level == "strict" or whole_tree


def _files(tool: Tool, workspace: Workspace) -> list[FileChange]:
    def fits(file: FileChange) -> bool:
        if file.partial or file.content != "text" or (file.skip and not tool.skipped_too):
            return False
        if tool.shebang and not extension(file.path):
            return bool(re.match(tool.shebang, workspace.head.text(file.path) or ""))
        return bool(matcher(tool.files)(file.path))

    files = [file for file in workspace.change.files if fits(file)]
    # Deleting a file can break only the rest of a project.
    return files if tool.project or any(file.status != "deleted" for file in files) else []


def _attempt(job: Job, tool: Tool, files: list[FileChange], path: str) -> Analysis:
    required = tool.name in catalog.asked_for(job.settings)
    try:
        return _run(job, tool, files, path, required)
    except ToolError as error:
        remedy = error.remedy or f"To leave it out, use --disable-tool {tool.name}."
        if required or isinstance(error, Garbled):
            paths = tuple(file.path for file in files)
            gap = Gap(what=tool.name, reason=error.problem, remedy=remedy, paths=paths)
            return Analysis(gaps=(gap,))
        return Analysis(notices=(f"{tool.name} did not run. {error.problem} {remedy}",))


def _run(job: Job, tool: Tool, files: list[FileChange], path: str, required: bool) -> Analysis:
    workspace = job.workspace
    checkout = workspace.repository.root if workspace.repository else None
    if tool.networked and job.settings.offline:
        raise ToolError("It needs the network, and `offline` is set.", "Drop one of the two.")
    program = catalog.locate(tool, path, checkout)
    if not program:
        raise ToolError("It is not installed.", f"To get it: {catalog.how_to_get(tool)}")
    config = policy_files(job, tool, [file.path for file in files])
    if not required:
        unconfigured = tool.when == "configured" and not any(
            re.search(tool.configured, f"{name}\n{text}") for name, text in config.items()
        )
        foreign = tool.own_program and not (checkout and program.is_relative_to(checkout))
        if unconfigured or foreign:
            return Analysis()
    from diffproof.analyzers.outside.comparison import new_findings
    from diffproof.analyzers.outside.running import Runner

    findings = new_findings(job, Runner(job, tool, program, config), files)
    if findings is None:
        if required:
            raise ToolError(f"No {tool.project} is above the changed files.")
        return Analysis()
    return Analysis(findings=tuple(findings), tools=(tool.name,))
