"""Report the Python bugs that a change introduces, in touched and untouched files."""

from collections.abc import Callable

from diffproof.analyzers.job import Job
from diffproof.analyzers.python import diagnose, mirror
from diffproof.analyzers.python.modules import SUFFIXES, Modules
from diffproof.analyzers.python.tools import TOOLS
from diffproof.core.review import Analysis
from diffproof.workspace.bodies import reached_by

# With no more files than this, ty starts on the edits at once. With more, a second run for the
# code that uses them is all but certain, and one run for both is quicker.
FEW_FILES = 4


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
    kept = [file for file in files if file.status != "deleted" and file.path.endswith(SUFFIXES)]
    skipped = {file.path for file in kept if file.skip}
    edits = {file.path: reached_by(file.additions) for file in kept if not file.skip}
    head, typing = Modules(workspace.head), "ty" in enabled
    early = mirror.around(head, edits if typing and len(files) <= FEW_FILES else {}, (), unknown)
    in_early = diagnose.type_check(head, early)
    linting = diagnose.lint(head.tree, edits if "ruff" in enabled else ())

    # Loaded while the tools run.
    from diffproof.analyzers.python import interface
    from diffproof.analyzers.python.causes import Causes
    from diffproof.analyzers.python.users import still_to_check, users_of

    users, lints = users_of(head, interface.alterations(workspace, files), edits), linting()

    def beyond(done: mirror.Mirror) -> mirror.Mirror:
        focus = still_to_check(head.tree, edits, users, lints, done) if typing else {}
        focus = {path: lines for path, lines in focus.items() if path not in skipped}
        return mirror.around(head, focus, edits if focus else (), unknown)

    late = beyond(early)
    if not late.infer and not early.hollow:
        # There is too much for ty to infer results, but the edits alone may be little enough.
        alone = mirror.around(head, edits, (), unknown)
        if alone.infer:
            early, in_early, late = alone, diagnose.type_check(head, alone), beyond(alone)
    in_late = diagnose.type_check(head, late)
    used = {"ruff": "ruff" in enabled and edits, "ty": early.hollow or late.hollow}
    ran = tuple(tool for tool in TOOLS if used[tool])

    def finish() -> Analysis:
        causes = Causes(workspace, users.altered)
        first = list(filter(causes.concern, lints + in_early()))
        seen = {(found.path, found.line, found.rule) for found in first}
        unseen = (f for f in in_late() if (f.path, f.line, f.rule) not in seen)
        second = list(filter(causes.concern, unseen))
        if not first and not second:
            return Analysis(tools=ran)
        from diffproof.analyzers.python import candidates, report

        runs = [candidates.Run(early, first), candidates.Run(late, second)]
        worthy = candidates.chosen(job, head, causes, runs)
        before = candidates.at_base(job, worthy, runs)
        return report.analysis(workspace, causes, worthy, before, ran)

    return finish
