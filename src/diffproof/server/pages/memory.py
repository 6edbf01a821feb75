"""A repository's notes and their snapshots."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from diffproof.app.learning.naming import NOWHERE
from diffproof.server import notes, reviews
from diffproof.server.notes import NewNote
from diffproof.server.pages.rendering import Fields, Visit, onward, read
from diffproof.store import notes as shelves
from diffproof.store.records import NOTE_TYPES

router = APIRouter()
PAGE = 30


@router.get("/memory")
def listing(
    visit: Visit,
    repository: str = "",
    q: str = "",
    type: str = "",
    page: Annotated[int, Query(ge=1, le=1_000_000)] = 1,
) -> Response:
    service, viewer = visit.service, visit.viewer
    projects = [project for project in visit.projects() if project.key != NOWHERE.key]
    if not projects:
        return visit.show("memory", project=None)
    latest = [row.repository for row in reviews.listed(service, viewer, size=10)]
    usual = next((key for key in latest if key != NOWHERE.key), projects[0].key)
    memory = notes.memory_of(service, viewer, repository or usual)
    with memory.reading() as (db, shelf):
        newest = shelves.newest(db, shelf, PAGE + 1, type or None, (page - 1) * PAGE)
    found = memory.search(q, PAGE, type or None) if q.strip() else newest
    return visit.show(
        "memory",
        project=memory.project,
        projects=projects,
        branch=shelf.branch,
        notes=found[:PAGE],
        more=len(found) > PAGE,
        page=page,
        q=q,
        type=type,
        types=NOTE_TYPES,
        snapshots=notes.snapshots(service, viewer, memory.project.key)[::-1],
        may_write=viewer.may_write(memory.project.key),
    )


@router.post("/memory/{key}/add")
def add(visit: Visit, key: str, fields: Fields) -> Response:
    notes.add(visit.service, visit.viewer, key, read(fields, NewNote))
    return onward("/memory", repository=key, done="added")


@router.post("/memory/{key}/delete")
def delete(visit: Visit, key: str, fields: Fields) -> Response:
    notes.delete(visit.service, visit.viewer, key, fields.get("note", ""))
    return onward("/memory", repository=key, done="deleted")


@router.post("/memory/{key}/snapshot")
def snapshot(visit: Visit, key: str, fields: Fields) -> Response:
    notes.snapshot(visit.service, visit.viewer, key, fields.get("name", "").strip())
    return onward("/memory", repository=key, done="snapshot")


@router.post("/memory/{key}/rollback")
def roll_back(visit: Visit, key: str, fields: Fields) -> Response:
    notes.roll_back(visit.service, visit.viewer, key, fields.get("name", ""))
    return onward("/memory", repository=key, done="rollback")
