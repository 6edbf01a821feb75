"""A pasted diff's job. Nothing here can reach GitHub."""

import tempfile
from pathlib import Path

from diffproof.app.learning.naming import NOWHERE
from diffproof.app.review import review as run_review
from diffproof.core.change import Target
from diffproof.core.review import Review
from diffproof.server.jobs.turn import Turn
from diffproof.server.tasks import ReviewDiff
from diffproof.store import history, recording


def review(turn: Turn, task: ReviewDiff) -> None:
    project = task.project
    checkout = project.path if turn.service.settings.local else None
    hosted = project.name if not project.path and project != NOWHERE else None
    options = turn.options(flags=task.flags, review_id=turn.job.id, repository=hosted)
    target = Target(kind="patch", patch=task.diff.encode(), untrusted=not checkout)
    with tempfile.TemporaryDirectory() as nowhere:
        result = run_review(Path(checkout or nowhere), target, options, turn.emit)
    recorded(turn, result)
    turn.move("done")


def recorded(turn: Turn, result: Review) -> None:
    """Count a review, and see that its report is in the database before its job goes on."""
    store = turn.service.store
    turn.service.metrics.count(result)
    with store.reading() as db:
        summary = history.summary(db, None, turn.job.id)
    if not summary or summary.score is None:
        recording.drain(store)
