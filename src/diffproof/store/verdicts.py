"""The feedback on some findings. Where there is no checkout, a dismissal is kept as feedback."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, select

from diffproof.store.feedback import F, Feedback
from diffproof.store.schema import feedback

DISMISSED = "dismissed: "  # How the comment of a dismissal starts.


def on(db: Connection, key: str, finding_ids: Sequence[str]) -> dict[str, Feedback]:
    found = select(*(F[name] for name in Feedback.__struct_fields__))
    rows = db.execute(found.where(F.repository == key, F.finding.in_(finding_ids)))
    return {row.finding: Feedback(**row._asdict()) for row in rows}


def dismissals(db: Connection, key: str) -> dict[str, str]:
    """By finding id, in the words that `Finding.dropped` takes."""
    found = select(F.finding, F.comment).where(F.repository == key, F.verdict == "rejected")
    return {row.finding: row.comment for row in db.execute(found) if row[1].startswith(DISMISSED)}


def dismissal(given: Feedback) -> str | None:
    """Its reason, if this feedback is one."""
    is_one = given.verdict == "rejected" and given.comment.startswith(DISMISSED)
    return given.comment.removeprefix(DISMISSED) if is_one else None


def withdraw(db: Connection, key: str, finding_id: str) -> None:
    db.execute(delete(feedback).where(F.repository == key, F.finding == finding_id))
