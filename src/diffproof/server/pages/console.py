"""Asking for a review, and watching those that run."""

from fastapi import APIRouter, Response

from diffproof.engine.recipes import RECIPES
from diffproof.server import reviews
from diffproof.server.pages import preferences, trace
from diffproof.server.pages.rendering import Fields, Visit, onward, read
from diffproof.store.jobs import BUSY

router = APIRouter()
LOOKED_AT, MOST_SHOWN = 30, 6


@router.get("/console")
def console(visit: Visit) -> Response:
    service, viewer = visit.service, visit.viewer
    newest = reviews.listed(service, viewer, size=LOOKED_AT)
    busy = [row for row in newest if row.state in BUSY][:MOST_SHOWN]
    return visit.show(
        "console",
        modes=RECIPES,
        projects=[project for project in visit.projects() if viewer.may_write(project.key)],
        running=[(row, trace.steps(reviews.news(service, viewer, row.id, 0)[1])) for row in busy],
        finished=[row for row in newest if row.state not in BUSY][:MOST_SHOWN],
    )


@router.post("/console")
def submit(visit: Visit, fields: Fields) -> Response:
    preferences.refresh(visit.service)
    # Both halves of the form are sent, and the choice between them says which counts.
    pull = fields.get("source") == "pull"
    given = fields | {"diff" if pull else "pull_request": "", "post": pull and "post" in fields}
    accepted = reviews.submit(visit.service, visit.viewer, read(given, reviews.Submission))
    return onward(f"/reviews/{accepted.id}")
