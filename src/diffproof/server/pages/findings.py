"""Dismissing a finding, and giving feedback on it."""

from collections.abc import Sequence
from pathlib import Path

from fastapi import APIRouter, Response
from msgspec import Struct

from diffproof.app.learning import dismissals
from diffproof.core.errors import UsageError
from diffproof.core.finding import Finding
from diffproof.server import notes, reviews
from diffproof.server.errors import found
from diffproof.server.notes import Judgement
from diffproof.server.pages.rendering import Fields, Visit, Visitor, onward, read
from diffproof.store import audit, feedback, outcomes
from diffproof.store.feedback import Feedback
from diffproof.store.records import Project
from diffproof.workspace.policy import Folder

router = APIRouter()


class Standing(Struct, frozen=True):
    """What people have said of a finding since its review."""

    dismissed: str | None  # The reason.
    file: Path | None  # That holds the dismissal.
    feedback: Feedback | None


def checkout(visit: Visitor, project: Project) -> Path | None:
    """Only the local dashboard touches a repository's folder."""
    root = Path(project.path) if visit.local and project.path else None
    return root.resolve() if root and (root / ".git").exists() else None


def standing(visit: Visitor, project: Project, findings: Sequence[Finding]) -> dict[str, Standing]:
    with visit.service.store.reading() as db:
        given = feedback.on(db, project.key, [finding.id for finding in findings])
    root, known = checkout(visit, project), {}
    filed = set(dismissals.dismissed_ids(Folder(root))) if root and findings else set()
    for finding in findings:
        said = given.get(finding.id)
        if root and finding.id in filed and (kept := dismissals.read(Folder(root), finding.id)):
            file = Path(dismissals.FOLDER, f"{finding.id}.toml")
            known[finding.id] = Standing(kept.reason, file, said)
        else:
            known[finding.id] = Standing(feedback.dismissal(said) if said else None, None, said)
    return known


@router.post("/reviews/{review_id}/feedback")
def give_feedback(visit: Visit, review_id: str, fields: Fields) -> Response:
    notes.give_feedback(visit.service, visit.viewer, review_id, read(fields, Judgement))
    return onward(f"/reviews/{review_id}", done="feedback")


@router.post("/reviews/{review_id}/dismiss")
def dismiss(visit: Visit, review_id: str, fields: Fields) -> Response:
    project, finding = _finding(visit, review_id, fields)
    if not (reason := fields.get("reason", "").strip()):
        raise UsageError("A dismissal needs a reason.", "Say why the finding does not apply.")
    if root := checkout(visit, project):
        dismissals.write(root, finding, reason)
        _settle(visit, project, finding, "dismissed")
    else:
        said = Judgement(
            finding=finding.id, verdict="rejected", comment=feedback.DISMISSED + reason
        )
        notes.give_feedback(visit.service, visit.viewer, review_id, said)
    return onward(f"/reviews/{review_id}", done="dismissed")


@router.post("/reviews/{review_id}/restore")
def restore(visit: Visit, review_id: str, fields: Fields) -> Response:
    project, finding = _finding(visit, review_id, fields)
    now = standing(visit, project, [finding])[finding.id]
    if now.file and (root := checkout(visit, project)):
        dismissals.remove(root, finding.id)
    elif now.dismissed:
        with visit.service.store.writing() as db:
            feedback.withdraw(db, project.key, finding.id)
            audit.add(db, visit.viewer.name, "undid a dismissal", project.key, finding.id)
    _settle(visit, project, finding, "open")
    return onward(f"/reviews/{review_id}", done="restored")


def _finding(visit: Visitor, review_id: str, fields: dict[str, str]) -> tuple[Project, Finding]:
    full = reviews.get(visit.service, visit.viewer, review_id)
    with visit.service.store.reading() as db:
        project = visit.viewer.project(db, full.repository, write=True)
    every = full.review.findings if full.review else ()
    named = next((f for f in every if f.id == fields.get("finding")), None)
    return project, found(named, "finding")


def _settle(visit: Visitor, project: Project, finding: Finding, state: outcomes.State) -> None:
    with visit.service.store.writing() as db:
        outcomes.settle(db, project.key, finding.id, state)
