"""Eval runs, and comparisons of two."""

from fastapi import APIRouter, Response

from diffproof.engine.recipes import RECIPES
from diffproof.evals import cases, presenting
from diffproof.evals.results import Run
from diffproof.server import runs
from diffproof.server.pages import preferences
from diffproof.server.pages.rendering import Fields, Visit, onward, read
from diffproof.store import jobs
from diffproof.store.packing import unpack

router = APIRouter()
MOST_RUNS = 20


@router.get("/evals")
def listing(visit: Visit) -> Response:
    started = runs.listed(visit.service, visit.viewer, "eval", MOST_RUNS)
    with visit.service.store.reading() as db:
        results = {one.id: jobs.stored(db, one.id, "result") for one in started}
    finished = {name: unpack(packed, Run) for name, packed in results.items() if packed}
    found = {
        name: [defect.found for outcome in run.outcomes for defect in outcome.defects]
        for name, run in finished.items()
    }
    return visit.show("evals", runs=started, finished=finished, found=found, modes=RECIPES)


@router.post("/evals")
def start(visit: Visit, fields: Fields) -> Response:
    visit.viewer.need_admin()
    preferences.refresh(visit.service)
    given = list(cases.parse(fields.get("cases", "").removeprefix("\ufeff"), "the cases"))
    asked = read(fields | {"cases": given}, runs.EvalRequest)
    return onward(f"/evals/{runs.start_eval(visit.service, visit.viewer, asked).id}")


@router.get("/evals/compare")
def compare(visit: Visit, before: str, after: str) -> Response:
    result = runs.compare(visit.service, visit.viewer, before, after)
    series = list(zip(result.labels, (result.before, result.after), strict=True))
    return visit.show("comparison", result=result, series=series, presenting=presenting)


@router.get("/evals/{run_id}")
def detail(visit: Visit, run_id: str) -> Response:
    found = runs.get_eval(visit.service, visit.viewer, run_id)
    series = [(found.run.label, found.measures["all"])] if found.run else []
    return visit.show("eval", found=found, series=series, presenting=presenting)
