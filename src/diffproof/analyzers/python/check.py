"""Report the Python bugs that a change introduces, in touched and untouched files."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from diffproof.analyzers.job import Job
from diffproof.analyzers.python import diagnose, mirror
from diffproof.analyzers.python.modules import SUFFIXES, Modules
from diffproof.analyzers.python.tools import TOOLS, Diagnostic, Pending
from diffproof.analyzers.python.unmasking import unmasked
from diffproof.core.change import FileChange
from diffproof.core.review import Analysis
from diffproof.workspace import threads
from diffproof.workspace.bodies import reached_by

if TYPE_CHECKING:
    from diffproof.analyzers.python.interface import Altered

# With no more files than this, ty starts on them at once. With more, a second run for the code
# that uses them is all but certain, and one run for both is quicker.
FEW_FILES = 4


def run(job: Job) -> Analysis:
    return start(job)()


def start(job: Job) -> Callable[[], Analysis]:
    """Set the tools going. The function returned does the rest."""
    files = [
        file
        for file in job.workspace.change.files
        if (file.path.endswith(SUFFIXES) or (file.old_path or "").endswith(SUFFIXES))
        and file.content == "text"
        and not _is_unknown(file)
    ]
    if not files or set(TOOLS) <= set(job.settings.disabled_tools):
        return Analysis
    return (len(files) > FEW_FILES and _on_another_core(job, files)) or _here(job, files)


def _on_another_core(job: Job, files: Sequence[FileChange]) -> Callable[[], Analysis] | None:
    """With many files ty starts late, and until then the other analyzers would wait."""

    def work() -> bytes:
        analysis = _here(job, files)()
        job.cache.trim()
        return msgspec.msgpack.encode(analysis)

    if not (answer := job.workspace.scratch.fork(work)):
        return None

    def wait() -> Analysis:
        try:
            return msgspec.msgpack.decode(answer(), type=Analysis)
        except msgspec.DecodeError:  # Either it works here, or the error is raised here.
            return _here(job, files)()

    return wait


def _here(job: Job, files: Sequence[FileChange]) -> Callable[[], Analysis]:
    check = _Check(job, files)
    if len(files) <= FEW_FILES:
        check.type_check(check.edits)
    else:
        threads.start(lambda: job.workspace.base.load(file.old_path or "" for file in files))
    check.follow_uses()
    return check.report


def _is_unknown(file: FileChange) -> bool:
    """Of a file that a patch only modifies, too little is known."""
    return file.partial and bool(file.old_path)


class _Check:
    def __init__(self, job: Job, files: Sequence[FileChange]) -> None:
        self._job, self._files, self._head = job, files, Modules(job.workspace.head)
        kept = [f for f in files if f.status != "deleted" and f.path.endswith(SUFFIXES)]
        self.edits = {file.path: reached_by(file.additions) for file in kept if not file.skip}
        self._skipped = {file.path for file in kept if file.skip}
        self._unknown = {file.path for file in job.workspace.change.files if _is_unknown(file)}
        self._linted = {} if "ruff" in job.settings.disabled_tools else self.edits
        self._linting = diagnose.lint(self._head.tree, self._linted)
        self._runs: list[tuple[mirror.Mirror, Pending]] = []
        self._altered: list[Altered] = []

    def type_check(self, focus: mirror.Focus) -> None:
        self._begin(self._mirror(focus))

    def follow_uses(self) -> None:
        """Start ty on all that it has not seen."""
        from diffproof.analyzers.python import interface, losses
        from diffproof.analyzers.python.reach import unseen, worth_checking
        from diffproof.analyzers.python.users import users_of

        altered = interface.alterations(self._job.workspace, self._files)
        altered += losses.indirect(self._job.workspace.base, self._head, self._files, altered)
        if altered and not self._runs:  # The search leaves time for this.
            threads.start(lambda: mirror.read_ahead(self._head, self.edits))
        users = users_of(self._head, altered, self.edits)
        wanted = worth_checking(self._head.tree, self.edits, users, self._linting())
        self._altered = users.altered
        if not self._runs:
            whole = self._mirror(wanted)
            # With too much for ty to infer results, the edits alone may be little enough.
            if whole.infer or not (alone := self._mirror(self.edits)).infer:
                self._begin(whole)
                return
            self._begin(alone)
        if rest := unseen(wanted, self._runs[0][0].hollow):
            self.type_check(rest)

    def _mirror(self, focus: mirror.Focus) -> mirror.Mirror:
        typing = "ty" not in self._job.settings.disabled_tools
        wanted = {p: lines for p, lines in focus.items() if typing and p not in self._skipped}
        return mirror.around(self._head, wanted, self.edits if wanted else (), self._unknown)

    def _begin(self, seen: mirror.Mirror) -> None:
        texts = unmasked(seen.texts, self._altered)
        self._runs.append((seen, diagnose.type_check(self._head, replace(seen, texts=texts))))

    def report(self) -> Analysis:
        from diffproof.analyzers.python.causes import Causes

        job, lints = self._job, self._linting()
        said = [(seen, lints + waiting()) for seen, waiting in self._runs]
        causes = Causes(job.workspace, self._altered, (f for _, found in said for f in found))
        runs: list[tuple[mirror.Mirror, list[Diagnostic]]] = []
        for seen, reported in said:
            known = {(f.path, f.line, f.rule) for _, found in runs for f in found}
            fresh = (f for f in reported if (f.path, f.line, f.rule) not in known)
            runs.append((seen, list(filter(causes.concern, fresh))))
        used = {"ruff": bool(self._linted), "ty": any(seen.hollow for seen, _ in runs)}
        ran = tuple(tool for tool in TOOLS if used[tool])
        if not any(found for _, found in runs):
            return Analysis(tools=ran)
        from diffproof.analyzers.python import candidates

        if not (worthy := candidates.chosen(job, self._head, causes, runs)):
            return Analysis(tools=ran)
        from diffproof.analyzers.python import report

        before = candidates.at_base(job, worthy, runs)
        return report.analysis(job.workspace, causes, worthy, before, ran)
