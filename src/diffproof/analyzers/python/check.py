"""Report the Python bugs that a change introduces, in touched and untouched files."""

from functools import partial

from diffproof.analyzers.job import Job
from diffproof.analyzers.python.diagnose import diagnose, plan_for
from diffproof.analyzers.python.modules import SUFFIXES, Modules
from diffproof.analyzers.python.tools import TOOLS
from diffproof.core.review import Analysis
from diffproof.workspace import threads


def run(job: Job) -> Analysis:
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
        return Analysis()
    kept = {f.path for f in files if f.status != "deleted" and f.path.endswith(SUFFIXES)}
    changed = kept - {file.path for file in files if file.skip}
    head = Modules(workspace.head)
    linted, typed = (changed if tool in enabled else set() for tool in TOOLS)
    touched = plan_for(head, linted=linted, typed=typed, changed=changed, unknown=unknown)
    in_touched = threads.start(partial(diagnose, head, touched))

    # Loaded and worked out while the tools run.
    from diffproof.analyzers.python import candidates, interface, report
    from diffproof.analyzers.python.causes import Causes
    from diffproof.analyzers.python.verdict import Judge

    users, altered = interface.users(workspace.head, interface.alterations(workspace, files))
    users = users - kept if "ty" in enabled else set()
    untouched = plan_for(head, linted=set(), typed=users, changed=changed, unknown=unknown)
    found = diagnose(head, untouched) + in_touched()

    causes = Causes(workspace, altered)
    judge = Judge(workspace, head, touched.present | untouched.present, causes)
    worthy = candidates.chosen(found, causes, judge, enabled)
    at_base = threads.each(partial(candidates.at_base, job, worthy), [touched, untouched])
    ran = tuple(tool for tool, paths in zip(TOOLS, (linted, typed | users), strict=True) if paths)
    return report.analysis(workspace, causes, worthy, at_base[0] + at_base[1], ran)
