"""Report imports that a change breaks, in touched and untouched files."""

import re
from collections.abc import Callable, Iterator, Sequence
from posixpath import basename, dirname
from typing import NamedTuple

from msgspec.structs import replace

from diffproof.analyzers.baseline import Problem, introduced
from diffproof.analyzers.ignored import ignored_by_git
from diffproof.analyzers.imports import tsconfig
from diffproof.analyzers.imports.exports import DECLARATIONS
from diffproof.analyzers.imports.graph import SOURCES, Graph
from diffproof.analyzers.imports.uses import Use, uses_in
from diffproof.analyzers.job import Job
from diffproof.core.change import FileChange
from diffproof.core.finding import Citation, Finding, Location
from diffproof.core.review import Analysis
from diffproof.workspace.opening import Workspace

TOOL = "imports"
# What a build or a framework writes, whether or not git is told to ignore it.
BUILT = re.compile(
    r"(^|/)(node_modules|dist|build|_*generated_*|[$+]types)(/|\.|$)|\.gen(erated)?\b"
)
EXPECTED = re.compile(r"@ts-(expect-error|ignore)|import/(no-unresolved|named)")
ENDINGS = ("", ".js", ".ts", "/index.js")


class Broken(NamedTuple):
    path: str
    use: Use
    target: str  # The file that lacks the export, or where the missing file should be.


def run(job: Job) -> Analysis:
    workspace = job.workspace
    files = workspace.change.files
    # A patch alone does not say which other files exist.
    if TOOL in job.settings.disabled_tools or any(file.partial for file in files):
        return Analysis()
    if not any(_may_matter(file) for file in files):
        return Analysis()
    head, base = Graph(workspace.head), Graph(workspace.base)
    changed = {f.path for f in workspace.change.reviewable() if f.path.endswith(SOURCES)}
    checked = sorted((changed | _users(workspace, head, base)) & workspace.head.files.keys())
    if not checked:
        return Analysis()
    excused = _excuses(workspace)
    broken = [each for path in checked for each in _broken(path, head, base) if not excused(each)]
    problems = [_explained(workspace, base, each) for each in broken]
    earlier = {each.path for each in broken} | {file.old_path or "" for file in files if broken}
    before = [
        _problem(each)
        for path in sorted(earlier)
        if path.endswith(SOURCES)
        for each in _broken(path, base, base)
    ]
    return Analysis(findings=tuple(introduced(workspace, problems, before)), tools=(TOOL,))


def _may_matter(file: FileChange) -> bool:
    if file.path.endswith(SOURCES) or tsconfig.NAME.search(file.path):
        return True
    return file.status in ("deleted", "renamed")  # Styles, data and images are imported too.


def _users(workspace: Workspace, head: Graph, base: Graph) -> set[str]:
    """The files that mention a file or an export that the change takes away."""
    if not any(path.endswith(SOURCES) for path in workspace.head.files):
        return set()
    words = set()
    for file in workspace.change.files:
        if not file.old_path:
            continue
        lost = set()
        if file.status != "deleted" and _may_export(base, file.old_path):
            now = head.names(file.path)
            lost = set(base.names(file.old_path) or ()) - set(now) if now is not None else set()
        words |= {re.escape(name) for name in lost - {"default"}}
        if "default" in lost or file.status in ("deleted", "renamed"):
            words |= _spellings(file.old_path)
        if tsconfig.NAME.search(file.old_path):
            old, new = (tsconfig.read(graph.tree, file.old_path) for graph in (base, head))
            prefixes = (alias.partition("*")[0] for alias in old.paths or () if old != new)
            words |= {f"[\"']{re.escape(prefix)}" for prefix in prefixes}
    ordered, found = sorted(words), set()
    for start in range(0, len(ordered), 500):  # Git limits the size of a pattern.
        pattern = rf"(?<![\w$])(?:{'|'.join(ordered[start : start + 500])})"
        matches = workspace.head.search(pattern, [f"*{suffix}" for suffix in SOURCES])
        found |= {match.path for match in matches}
    return found


def _may_export(graph: Graph, path: str) -> bool:
    """Tests seldom do, and they are slow to parse."""
    if not path.endswith(SOURCES):
        return False
    return "export" in (graph.tree.text(path) or "") or bool(DECLARATIONS.search(path))


def _spellings(path: str) -> set[str]:
    """Patterns for the end of a specifier that could mean a file."""
    stem = basename(path).partition(".")[0]
    ends = {re.escape(stem) + r"(?:\.[\w.-]+)?[\"']"}
    if stem == "index":
        ends |= {re.escape(basename(dirname(path))) + "/?[\"']", r"\./?[\"']"}
    return ends


def _broken(path: str, graph: Graph, base: Graph) -> Iterator[Broken]:
    root = graph.tree.syntax(path)
    for use in dict.fromkeys(uses_in(root, graph.tree.text(path) or "")) if root else ():
        resolved = graph.resolve(path, use.specifier)
        if not use.name and not resolved.files:
            # What might be a package is ours if it led to a file that is now gone.
            were = base.resolve(path, use.specifier).files
            gone = were[0] if were and were[0] not in graph.tree.files else None
            if target := gone or resolved.missing:
                yield Broken(path, use, target)
        elif use.name and resolved.files:
            offered = (graph.names(file) for file in resolved.files)
            absent = all(names is not None and use.name not in names for names in offered)
            if absent and (not use.probing or _trail(base, path, use)):
                yield Broken(path, use, resolved.files[0])


def _trail(base: Graph, path: str, use: Use) -> Sequence[Location]:
    """The lines that gave a use what it asks for, at base."""
    files = base.resolve(path, use.specifier).files
    if not use.name:
        return [Location(file, 1) for file in files]
    return [line for file in files for line in (base.names(file) or {}).get(use.name, ())]


def _excuses(workspace: Workspace) -> Callable[[Broken], bool]:
    ignored = ignored_by_git(workspace)
    files = {file.path: file for file in workspace.change.files}

    def excused(broken: Broken) -> bool:
        line, file = broken.use.line, files.get(broken.path)
        # A comment that was there before the problem is about another one.
        if file and file.line_at_base(line) is None and not workspace.untrusted:
            lines = workspace.head.lines(broken.path)[max(0, line - 2) : line]
            if EXPECTED.search("".join(lines)):
                return True
        if broken.use.name:
            return False
        built = BUILT.search(broken.target) and broken.target not in workspace.base.files
        return bool(built) or any(ignored(broken.target + ending) for ending in ENDINGS)

    return excused


def _problem(broken: Broken) -> Problem:
    path, use, target = broken
    if use.name:
        what = "default export" if use.name == "default" else f"export `{use.name}`"
        rule, title = "missing-export", f"`{use.specifier}` has no {what}"
        message = f"{target} has no {what}."
    else:
        rule, title = "missing-file", f"`{use.specifier}` does not exist"
        message = f"No file in the repository answers to `{use.specifier}`."
    finding = Finding(
        path=path,
        line=use.line,
        end_line=use.line,
        severity="medium" if use.probing else "high",
        category="correctness",
        rule=f"{TOOL}/{rule}",
        title=title,
        message=message,
        sources=(TOOL,),
        evidence=(Citation(kind="tool", path=path, line=use.line, detail=f"{TOOL}: {message}"),),
    )
    return Problem(finding, use.name or basename(use.specifier).partition(".")[0])


def _explained(workspace: Workspace, base: Graph, broken: Broken) -> Problem:
    """The problem, with the changed line that caused it."""
    problem = _problem(broken)
    changed = {file.old_path: file for file in workspace.change.files}
    trail = [at for at in _trail(base, broken.path, broken.use) if at.path in changed]
    removed = [at for at in trail if at.line in changed[at.path].removed_lines()]
    if not trail:
        return problem
    at = (removed or trail)[0]
    file, finding = changed[at.path], problem.finding
    quoted = "".join(workspace.base.excerpt(at.path, at.line, at.line).lines).strip()
    citation = Citation(kind="code", path=at.path, line=at.line, detail=quoted, side="base")
    line = min(file.line_at_head(at.line), len(workspace.head.lines(file.path)))
    if broken.use.name:
        how = f"removes it from {at.path}"
    else:
        how = (
            f"moves {at.path} to {file.path}" if file.status == "renamed" else f"deletes {at.path}"
        )
    explained = replace(
        finding,
        message=f"{finding.message} The change {how}.",
        cause=Location(file.path, max(line, 1)),
        evidence=(*finding.evidence, citation),
    )
    return replace(problem, finding=explained)
