"""Report the Python bugs that a change introduces, in touched and untouched files."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from diffproof.analyzers.job import Job
from diffproof.analyzers.python import interface, mirror, report, tools
from diffproof.analyzers.python.causes import Causes
from diffproof.analyzers.python.diagnose import diagnose
from diffproof.analyzers.python.modules import SUFFIXES, Modules
from diffproof.analyzers.python.report import Candidate
from diffproof.analyzers.python.tools import Diagnostic
from diffproof.analyzers.python.verdict import Judge
from diffproof.core.limits import MAX_SOURCE_BYTES
from diffproof.core.review import Analysis
from diffproof.workspace.opening import Workspace

TOOLS = ("ruff", "ty")


def run(job: Job) -> Analysis:
    workspace = job.workspace
    enabled = [tool for tool in TOOLS if tool not in job.settings.disabled_tools]
    files = [
        file
        for file in workspace.change.files
        if (file.path.endswith(SUFFIXES) or (file.old_path or "").endswith(SUFFIXES))
        and file.content == "text"
        and (not file.partial or file.status == "added")
    ]
    if not files or not enabled:
        return Analysis()
    changed = {
        file.path
        for file in files
        if not file.skip and file.status != "deleted" and file.path.endswith(SUFFIXES)
    }
    users, altered = interface.users(workspace.head, interface.alterations(workspace, files))
    users = {path for path in users if len(workspace.head.text(path) or "") <= MAX_SOURCE_BYTES}
    linted = changed if "ruff" in enabled else set()
    typed = changed | users if "ty" in enabled else set()
    if not linted and not typed:
        return Analysis()

    head = Modules(workspace.head)
    present = mirror.needed(head, typed, linted) if typed else linted
    present -= {file.path for file in workspace.change.files if file.partial and file.old_path}
    found = diagnose(head, _folder(workspace), linted=linted, typed=typed, present=present)
    causes = Causes(workspace, altered)
    candidates = report.candidates(found, causes, Judge(workspace, head, present, causes), enabled)
    before = _at_base(job, candidates, present)
    ran = tuple(tool for tool, paths in zip(TOOLS, (linted, typed), strict=True) if paths)
    return report.analysis(workspace, causes, candidates, before, ran)


def _at_base(job: Job, candidates: Sequence[Candidate], seen: Collection[str]) -> list[Diagnostic]:
    """The diagnostics of those files at base that could already have had the candidates."""
    workspace = job.workspace
    linted, typed = (report.earlier_homes(workspace, candidates, tool) for tool in TOOLS)
    if not linted and not typed:
        return []
    base = Modules(workspace.base)
    # Ty must see as much as it did at head, or an old problem that it now notices would look new.
    old_paths = {file.path: file.old_path for file in workspace.change.files}
    same = [old for path in seen if (old := old_paths.get(path, path))]
    present = mirror.needed(base, typed, linted).union(same) if typed else linted
    contents = {path: workspace.base.files[path].oid for path in present}
    programs = [tools.binary(tool).stat().st_mtime_ns for tool in TOOLS]
    layout = list(mirror.batches(base, sorted(typed), present).items())
    key = [
        "python",
        programs,
        tools.RUFF_OPTIONS,
        tools.TY_OPTIONS,
        sorted(linted),
        layout,
        contents,
    ]
    if (cached := job.cache.get(key, list[Diagnostic])) is not None:
        return cached
    found = diagnose(base, _folder(workspace), linted=linted, typed=typed, present=present)
    job.cache.put(key, found)
    return found


def _folder(workspace: Workspace) -> Path:
    return Path(tempfile.mkdtemp(prefix="python-", dir=workspace.scratch.folder))
