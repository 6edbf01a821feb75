"""Eval runs and indexing: long work that someone starts and then watches."""

import os
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from diffproof.app.learning.naming import NOWHERE, project_of
from diffproof.app.options import Options
from diffproof.core.errors import UsageError
from diffproof.evals import cases, comparison, measures
from diffproof.evals.cases import Case
from diffproof.evals.results import Run
from diffproof.server import tasks
from diffproof.server.errors import Refusal, found
from diffproof.server.policy import checked_review
from diffproof.server.reviews import Accepted
from diffproof.server.service import Service
from diffproof.server.viewer import Viewer
from diffproof.store import audit, jobs, tenants
from diffproof.store.jobs import J, Job, State
from diffproof.store.packing import unpack
from diffproof.store.repositories import within
from diffproof.store.tenants import OWN, Place
from diffproof.workspace.repository import require_repository


class EvalRequest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    cases: Annotated[tuple[Case, ...], Meta(min_length=1, max_length=2000)]
    mode: str | None = None
    clones: str | None = None  # The folder of the cases' clones, under an allowed root.


class IndexRequest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Either a known `repository`, or the `path` of a checkout under an allowed root."""

    repository: str | None = None
    path: str | None = None


class Progress(Struct, frozen=True, kw_only=True):
    id: str
    state: State
    created: float
    repository: str
    detail: str


class EvalRun(Struct, frozen=True):
    progress: Progress
    run: Run | None
    measures: dict[str, measures.Measures]  # For "all", and for each language and kind.


def start_eval(service: Service, viewer: Viewer, asked: EvalRequest) -> Accepted:
    viewer.need_admin()
    cases.check(asked.cases)
    for case in asked.cases:
        if case.repo and not asked.clones:
            raise UsageError("A case names a repository.", "Give the folder of `clones`.")
        if case.repo:
            allowed_folder(service, str(Path(asked.clones or "", case.repo)))
    clones = str(allowed_folder(service, asked.clones)) if asked.clones else None
    flags = checked_review({"mode": asked.mode} if asked.mode else {})
    task = tasks.Evaluate(cases=asked.cases, clones=clones, flags=flags)
    return start(service, viewer, task, Place(OWN), "started an eval run")


def start_index(service: Service, viewer: Viewer, asked: IndexRequest) -> Accepted:
    if (asked.repository is None) == (asked.path is None):
        raise UsageError("Indexing needs one repository.", "Give either `repository` or `path`.")
    path = asked.path
    if asked.repository is not None:
        with service.store.reading() as db:
            project = viewer.project(db, asked.repository, write=True)
            place = tenants.place_of(db, project.key)
        if project == NOWHERE:
            raise UsageError("Pasted diffs have no code to index.", "Choose a repository.")
        path = project.path
    if path is not None:
        viewer.need_admin()
        folder = allowed_folder(service, path)
        if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises for a very long name
            raise UsageError("There is no such folder.", "Give the path of a checkout.")
        checkout = require_repository(folder)
        for part in (checkout.root, checkout.common_dir):  # Either may lie above the folder.
            allowed_folder(service, str(part))
        project, path = project_of(checkout, Options()), str(checkout.root)
        place = Place(OWN, project.key)
    task = tasks.Index(project=project, folder=path)
    return start(service, viewer, task, place, "started indexing")


def listed(service: Service, viewer: Viewer, kind: str, size: int = 50) -> list[Progress]:
    """`kind` is "eval" or "index"."""
    if kind == "eval":
        viewer.need_admin()
    with service.store.reading() as db:
        mine = jobs.where(db, J.kind == kind, within(J.repository, viewer.scope), limit=size)
    return [_progress(job) for job in mine]


def get_eval(service: Service, viewer: Viewer, run_id: str) -> EvalRun:
    viewer.need_admin()
    with service.store.reading() as db:
        job = found(next(iter(jobs.where(db, J.id == run_id, J.kind == "eval")), None), "run")
        packed = jobs.stored(db, job.id, "result")
    run = unpack(packed, Run) if packed else None
    return EvalRun(_progress(job), run, measures.by_group(run) if run else {})


def compare(service: Service, viewer: Viewer, before: str, after: str) -> comparison.Comparison:
    first, second = (get_eval(service, viewer, run_id).run for run_id in (before, after))
    if not first or not second:
        raise Refusal(409, "One of the runs has not finished.")
    return comparison.compare(first, second, 0)


def allowed_folder(service: Service, path: str) -> Path:
    """A path with its links followed, if that lies under a root. Locally, all is the user's."""
    roots = ["/"] if service.settings.local else service.settings.index_roots
    try:
        folder = Path(path).resolve()
    except (ValueError, OSError, RuntimeError):
        raise UsageError("That is not a path.", "Give a folder's full path.") from None
    if not any(folder.is_relative_to(Path(root).resolve()) for root in roots):
        raise Refusal(403, "That folder is under no allowed root.", "See DIFFPROOF_INDEX_ROOTS.")
    return folder


def start(
    service: Service, viewer: Viewer, task: tasks.Task, place: Place, action: str
) -> Accepted:
    with service.store.writing() as db:
        job = tasks.add(service, db, task, place)
        audit.add(db, viewer.name, action, place.repository, job.id)
    service.wake.set()
    return Accepted(job.id)


def _progress(job: Job) -> Progress:
    return Progress(
        id=job.id,
        state=job.state,
        created=job.created,
        repository=job.repository,
        detail=job.detail,
    )
