"""Report the Python bugs that a change introduces, in touched and untouched files."""

from collections.abc import Callable
from functools import partial

from diffproof.analyzers.job import Job
from diffproof.analyzers.python.diagnose import begin, plan_for
from diffproof.analyzers.python.modules import SUFFIXES, Modules
from diffproof.analyzers.python.tools import TOOLS
from diffproof.core.review import Analysis
from diffproof.workspace import threads


def run(job: Job) -> Analysis:
    return start(job)()


def start(job: Job) -> Callable[[], Analysis]:
    """Set the tools going on the changed files. The function returned does the rest."""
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
    kept = {f.path for f in files if f.status != "deleted" and f.path.endswith(SUFFIXES)}
    changed = kept - {file.path for file in files if file.skip}
    head = Modules(workspace.head)
    linted, typed = (changed if tool in enabled else set() for tool in TOOLS)
    touched = plan_for(head, linted=linted, typed=typed, changed=changed, unknown=unknown)
    in_touched = begin(head, touched)

    from diffproof.analyzers.python import interface

    alterations = interface.alterations(workspace, files)  # Ty's second run waits on these.

    def finish() -> Analysis:
        users, altered = interface.users(workspace.head, alterations)
        users = users - kept if "ty" in enabled else set()
        untouched = plan_for(head, linted=set(), typed=users, changed=changed, unknown=unknown)
        in_untouched = begin(head, untouched)

        # Loaded while the tools run.
        from diffproof.analyzers.python import candidates, report
        from diffproof.analyzers.python.causes import Causes
        from diffproof.analyzers.python.verdict import Judge

        causes = Causes(workspace, altered)
        found = in_untouched() + in_touched()
        judge = Judge(workspace, head, touched.present | untouched.present, causes, found)
        worthy = candidates.chosen(found, causes, judge, enabled)
        if not job.wants_leads:
            worthy = candidates.without_spare_leads(worthy)
        at_base = threads.each(partial(candidates.at_base, job, worthy), [touched, untouched])
        ran = tuple(t for t, paths in zip(TOOLS, (linted, typed | users), strict=True) if paths)
        return report.analysis(workspace, causes, worthy, at_base[0] + at_base[1], ran)

    return finish
