"""The history, one review, and the approval queue."""

import re
from typing import get_args
from urllib.parse import quote

from fastapi import APIRouter, Response
from markupsafe import Markup

from diffproof.core.errors import UsageError
from diffproof.core.finding import Finding
from diffproof.core.gate import tally
from diffproof.core.review import Status
from diffproof.engine.recipes import RECIPES
from diffproof.llm.prices import MICROS
from diffproof.render import phrases, sections
from diffproof.server import reviews, tenancy
from diffproof.server.api import as_json
from diffproof.server.errors import found
from diffproof.server.pages import diffs, findings, highlighting, trace
from diffproof.server.pages.rendering import Fields, Visit, Visitor, onward, read
from diffproof.server.reviews import Decision, Full
from diffproof.store import history, spending
from diffproof.store.history import Filter
from diffproof.store.records import Project

router = APIRouter()
PAGE = 30
CHOICES = {
    "status": (*get_args(Status), "running", "queued", "interrupted"),
    "mode": tuple(RECIPES),
    "interface": ("cli", "hook", "mcp", "ship", "server"),
}


@router.get("/reviews")
def listing(
    visit: Visit,
    repository: str = "",
    status: str = "",
    mode: str = "",
    interface: str = "",
    pull_request: str = "",
    before: str = "",
) -> Response:
    number = pull_request.strip().removeprefix("#")
    if not re.fullmatch(r"[0-9]{0,9}", number):
        raise UsageError("That is not a pull request's number.", "Give one such as 12 or #12.")
    chosen = {"status": status, "mode": mode, "interface": interface, "pull_request": number}
    only = read(chosen | {"pull_request": number and int(number)}, Filter)
    rows = reviews.listed(visit.service, visit.viewer, repository, only, before, PAGE + 1)
    return visit.show(
        "history",
        rows=rows[:PAGE],
        more=len(rows) > PAGE,
        before=before,
        chosen=chosen | {"repository": repository},
        choices=CHOICES,
        projects=visit.projects(),
    )


@router.get("/reviews/{review_id}")
def detail(visit: Visit, review_id: str) -> Response:
    full = reviews.get(visit.service, visit.viewer, review_id)
    with visit.service.store.reading() as db:
        project = visit.viewer.project(db, full.repository)
        charged = spending.spent(db, tenancy.job_account(full.id)) / MICROS
    common = {
        "row": full,
        "steps": trace.steps(full.trace),
        "github": _github(visit, full, project),
    }
    if not (review := full.review):
        return visit.show("running", charged=charged, **common)
    files, outside = diffs.lay_out(full.diff, review.findings)
    said = review.deliberation
    return visit.show(
        "review",
        review=review,
        files=files,
        outside=outside,
        excerpt=_excerpt,
        suggestion=_suggestion,
        standing=findings.standing(visit, project, review.findings),
        may_write=visit.viewer.may_write(project.key),
        outcome=tally(said.votes) if said.votes else None,
        warnings=sections.warnings(review, str, verbose=True),
        discussion=sections.deliberation(said, str, verbose=True),
        spending=sections.cost(review.usage),
        **common,
    )


@router.get("/reviews/{review_id}/colours/{number}")
def colours(visit: Visit, review_id: str, number: int) -> Response:
    """The HTML of each line of a file that the page brought uncoloured."""
    with visit.service.store.reading() as db:
        diff = found(history.detail(db, visit.viewer.scope, review_id), "review").diff
    file = found(diff[number] if 0 <= number < len(diff) else None, "file")
    return as_json([str(line) for line in diffs.colours(file.path, diffs.lines_of(file))])


@router.get("/approvals")
def approvals(visit: Visit) -> Response:
    waiting = reviews.awaiting(visit.service, visit.viewer)[::-1]
    with visit.service.store.reading() as db:
        details = [history.detail(db, visit.viewer.scope, row.id) for row in waiting[:PAGE]]
    held = [(row, one and one.review) for row, one in zip(waiting, details, strict=False)]
    return visit.show("approvals", held=held, more=len(waiting) > PAGE)


@router.post("/reviews/{review_id}/decision")
def decide(visit: Visit, review_id: str, fields: Fields) -> Response:
    decision = read(fields, Decision)
    row = reviews.decide(visit.service, visit.viewer, review_id, decision)
    back = "/approvals" if "queue" in fields else f"/reviews/{row.id}"
    return onward(back, done=decision.decision)


def _github(visit: Visitor, full: Full, project: Project) -> str | None:
    """The pull request, where the repository is known by its name on GitHub."""
    web = visit.service.hub.host.web
    if full.url.startswith(f"{web}/"):
        return full.url
    if full.pull_request and project.key == Project.on_github(project.name).key:
        return f"{web}/{quote(project.name)}/pull/{full.pull_request}"
    return None


def _excerpt(finding: Finding) -> Markup:
    rows = phrases.numbered(finding)
    code = highlighting.coloured(finding.path, [text for _, text, _ in rows])
    lines = (
        diffs.row("marked" if marked else "same", None, number, text)
        for (number, _, marked), text in zip(rows, code, strict=True)
    )
    return Markup("".join(lines))


def _suggestion(finding: Finding) -> Markup:
    rows = [
        (r[0], r[2:]) if r[0] in diffs.SIGNS else (" ", r) for r in phrases.suggested_diff(finding)
    ]
    code = highlighting.coloured(finding.path, [text for _, text in rows])
    pairs = zip(rows, code, strict=True)
    return Markup("".join(diffs.row(diffs.SIGNS[sign], None, None, c) for (sign, _), c in pairs))
