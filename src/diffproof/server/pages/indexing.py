"""Starting a repository's code index, and watching it grow."""

import re

from fastapi import APIRouter, Response

from diffproof.app.learning.naming import NOWHERE
from diffproof.server import runs
from diffproof.server.pages import preferences
from diffproof.server.pages.rendering import Fields, Visit, onward, read

router = APIRouter()


@router.get("/index")
def listing(visit: Visit) -> Response:
    projects = [project for project in visit.projects() if project.key != NOWHERE.key]
    started = runs.listed(visit.service, visit.viewer, "index", 20)
    return visit.show(
        "indexing",
        projects=[project for project in projects if visit.viewer.may_write(project.key)],
        names={project.key: project.name for project in projects},
        runs=[(one, _share(one.detail)) for one in started],
        folders=visit.viewer.admin and (visit.local or visit.service.settings.index_roots),
    )


@router.post("/index")
def start(visit: Visit, fields: Fields) -> Response:
    preferences.refresh(visit.service)
    runs.start_index(visit.service, visit.viewer, read(fields, runs.IndexRequest))
    return onward("/index", done="started")


def _share(progress: str) -> float:
    """Of a stage, from words such as "Indexing: 50 of 1,200"."""
    counted = re.search(r"(\d+) of ([1-9]\d*)$", progress.replace(",", ""))
    return int(counted[1]) / int(counted[2]) if counted else 0
