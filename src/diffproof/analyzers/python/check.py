"""Report the Python bugs that a change introduces, in touched and untouched files."""

from collections.abc import Callable, Sequence

from diffproof.analyzers.job import Job
from diffproof.analyzers.python import diagnose, interface, mirror
from diffproof.analyzers.python.modules import SUFFIXES, Modules
from diffproof.analyzers.python.tools import TOOLS, Diagnostic
from diffproof.analyzers.python.users import Users, users_of
from diffproof.core.change import FileChange
from diffproof.core.review import Analysis
from diffproof.workspace.bodies import reached_by
from diffproof.workspace.tree import Tree

# Ways to call a constructor without naming its class.
UNNAMED_CALLS = ("super(", "cls(", "__class__(", "type(self)(")


def run(job: Job) -> Analysis:
    return start(job)()


def start(job: Job) -> Callable[[], Analysis]:
    """Set the tools going. The function returned does the rest."""
    workspace = job.workspace
    enabled = [tool for tool in TOOLS if tool not in job.settings.disabled_tools]
    # Of a file that a patch only modifies, too little is known.
    unknown = {file.path for file in workspace.change.files if file.partial and file.old_path}
    files = [
        file
        for file in workspace.change.files
        if (file.path.endswith(SUFFIXES) or (file.old_path or "").endswith(SUFFIXES))
        and file.content == "text"
        and file.path not in unknown
    ]
    if not files or not enabled:
        return Analysis
    kept = {f.path: f for f in files if f.status != "deleted" and f.path.endswith(SUFFIXES)}
    changed = {path: file for path, file in kept.items() if not file.skip}
    linted = set(changed) if "ruff" in enabled else set()
    workspace.base.load(file.old_path for file in files if file.old_path)
    linting = diagnose.lint(workspace.head, linted)
    head = Modules(workspace.head)
    users = users_of(head, interface.alterations(workspace, files), changed)
    lints = linting()
    typed = {*changed, *(users.lines.keys() - kept.keys())} if "ty" in enabled else set()
    focus = _focus(workspace.head, typed, changed, users, lints)
    seen = mirror.around(head, focus, changed if typed else (), without=unknown)
    typing = diagnose.type_check(head, seen)

    def finish() -> Analysis:
        from diffproof.analyzers.python.causes import Causes

        causes = Causes(workspace, users.altered)
        found = sorted(filter(causes.concern, lints + typing()))
        ran = tuple(t for t, paths in zip(TOOLS, (linted, typed), strict=True) if paths)
        if not found:
            return Analysis(tools=ran)
        from diffproof.analyzers.python import candidates, report
        from diffproof.analyzers.python.verdict import Judge

        judge = Judge(workspace, head, {*seen.texts, *linted}, causes, found)
        worthy = candidates.chosen(found, causes, judge, enabled)
        if not job.wants_leads:
            worthy = candidates.without_spare_leads(worthy)
        before = candidates.at_base(job, worthy, seen)
        return report.analysis(workspace, causes, worthy, before, ran)

    return finish


def _focus(
    head: Tree,
    typed: set[str],
    changed: dict[str, FileChange],
    users: Users,
    lints: Sequence[Diagnostic],
) -> mirror.Focus:
    """A new fault is where the change wrote, where it is used, or where ruff sees one too."""
    lines = {path: [*users.lines.get(path, ())] for path in typed}
    for found in lints if typed else ():
        lines[found.path].append(found.line)
    for path in typed & changed.keys():
        lines[path] += reached_by(changed[path].additions)
    if any(each.name.startswith("__") for each in users.altered):
        for path in typed & users.lines.keys():
            unnamed = (b for b in head.bodies(path) if any(c in b.text for c in UNNAMED_CALLS))
            lines[path] += (body.lines.start for body in unnamed)
    return {path: sorted(numbers) for path, numbers in lines.items()}
