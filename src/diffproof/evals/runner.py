"""Review each case as a pull request would be, and mark the result."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from diffproof.app.models import mode_of, model_name, open_models
from diffproof.app.options import Options
from diffproof.app.review import conclude
from diffproof.app.reviewing.briefing import first_context
from diffproof.app.reviewing.evidence import gather
from diffproof.app.reviewing.preparing import prepare
from diffproof.app.reviewing.request import Request
from diffproof.app.setup.configuration import load
from diffproof.core.change import Target
from diffproof.core.errors import UsageError
from diffproof.core.events import discard
from diffproof.core.finding import COSMETIC, Excerpt, Finding
from diffproof.core.model_settings import RoleSettings
from diffproof.evals import matching
from diffproof.evals.cases import Case, Defect, clone_of
from diffproof.evals.results import DefectOutcome, FindingOutcome, Outcome, Run
from diffproof.workspace import process, threads
from diffproof.workspace.policy import Folder
from diffproof.workspace.repository import output
from diffproof.workspace.tree import UNSAFE_PATH

DIFF_CONTEXT = 3


def run(
    cases: Sequence[Case],
    clones: Path,
    options: Options,
    *,
    judge: str | None = None,
    jobs: int = 1,
    done: Callable[[str], None] = lambda case_id: None,
) -> Run:
    started = datetime.now(UTC).isoformat(timespec="seconds")
    # Notes from one case could give away the next.
    options = replace(options, interface="eval", flags=options.flags | {"memory": False})
    with tempfile.TemporaryDirectory() as nowhere:
        settings = load(Folder(Path(nowhere)), None, options).settings
    mode = mode_of(settings)
    options = replace(options, flags=options.flags | {"mode": mode})
    folders = {case.id: clone_of(case, clones) for case in cases if case.repo}

    def one(case: Case) -> Outcome:
        try:
            with _opened(case, folders.get(case.id), options) as request:
                return _outcome(case, request, judge)
        except UsageError as error:
            raise UsageError(f"In case {case.id}: {error.problem}", error.remedy) from None
        finally:
            done(case.id)

    label = mode if mode == "quick" else f"{mode}, {model_name(settings)}"
    return Run(label=label, started=started, outcomes=tuple(threads.each(one, cases, jobs)))


@contextmanager
def _opened(case: Case, clone: Path | None, options: Options) -> Iterator[Request]:
    target = Target(kind="range", base=case.base, head=case.head, omit=case.omit, untrusted=True)
    if case.diff:
        target = replace(target, kind="patch", patch=case.diff.encode())
    with (
        tempfile.TemporaryDirectory() as spare,
        prepare(clone or _repository_of(case, Path(spare)), target, options) as request,
    ):
        # The commit's own message could give the answer away.
        change = replace(request.workspace.change, head=None)
        yield request.about(replace(request.workspace, change=change))


def _repository_of(case: Case, folder: Path) -> Path:
    for path, text in case.files.items():
        if UNSAFE_PATH.search(path):
            raise UsageError(f"'{path}' is outside a work tree.", "Use a relative path.")
        try:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        except OSError as error:
            problem = f"'{path}' cannot be written: {error.strerror}."
            raise UsageError(problem, "Check the paths in `files`.") from None
    output(process.run(["git", "init", "-q"], cwd=folder))
    return folder


def _outcome(case: Case, request: Request, judge: str | None) -> Outcome:
    evidence = gather(request)
    review = conclude(request, evidence)
    findings = [f for f in review.findings if f.severity != "info" and f.category not in COSMETIC]
    matches = _matches(case.defects, findings, request, judge)
    needed = any(defect.needs for defect in case.defects)
    context = first_context(request, evidence) if needed else []
    true = set[str]().union(*matches)
    return Outcome(
        id=case.id,
        language=case.language,
        status=review.status,
        complete=not review.gaps,
        defects=tuple(
            DefectOutcome(kind=d.kind, found=bool(found), shown=_shown(d, request, context))
            for d, found in zip(case.defects, matches, strict=True)
        ),
        findings=tuple(
            FindingOutcome(
                path=f.path,
                line=f.line,
                severity=f.severity,
                rule=f.rule,
                title=f.title,
                true=f.id in true,
            )
            for f in findings
        ),
        tokens=review.usage.input_tokens + review.usage.output_tokens,
        cost_usd=review.usage.cost_usd,
        seconds=review.seconds,
    )


def _matches(
    defects: Sequence[Defect], findings: list[Finding], request: Request, judge: str | None
) -> list[set[str]]:
    if not judge:
        return [matching.by_place(defect, findings) for defect in defects]
    # Its own budget, so that grading does not count as the cost of the review.
    settings = replace(request.settings, roles={"judge": RoleSettings(model=judge)})
    with open_models(settings, request.cache, request.options, discard) as models:
        return [matching.by_model(models, defect, findings) for defect in defects]


def _shown(defect: Defect, request: Request, context: list[Excerpt]) -> bool | None:
    sent = [(excerpt.path, excerpt.start, excerpt.end) for excerpt in context]
    sent += [
        (file.path, hunk.new_start - DIFF_CONTEXT, hunk.new_end - 1 + DIFF_CONTEXT)
        for file in request.workspace.change.reviewable()
        for hunk in file.hunks
    ]
    return any(n.touches(*lines) for n in defect.needs for lines in sent) if defect.needs else None
