"""What people said of findings, and the rules that follow from it."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, delete, func, select

from diffproof.store import outcomes
from diffproof.store.records import PROTECTED, Rule, Verdict
from diffproof.store.schema import feedback, findings, notes, put

MIN_SAMPLES = 5
NOISY, VALUED = 0.7, 0.2  # The share of a rule's findings that were rejected.
# Where there is no checkout, a dismissal is kept as feedback whose comment starts with this.
DISMISSED = "dismissed: "
F = feedback.c


class Feedback(Struct, frozen=True, kw_only=True):
    finding: str
    verdict: Verdict
    rule: str
    category: str
    path: str
    title: str
    comment: str
    author: str
    at: float


FIELDS = [F[name] for name in Feedback.__struct_fields__]


def finding_ids(db: Connection, key: str, prefix: str) -> list[str]:
    f = findings.c
    starting = f.id.between(prefix.ljust(12, "0"), prefix.ljust(12, "f"))
    return list(db.scalars(select(f.id).where(f.repository == key, starting).limit(2)))


def give(
    db: Connection, key: str, finding: str, verdict: Verdict, comment: str, author: str, now: float
) -> Feedback:
    """The latest word on a finding stands, so repeating one cannot tip a rule."""
    f = findings.c
    about = select(f.rule, f.category, f.path, f.title).where(f.repository == key, f.id == finding)
    row = db.execute(about).one()._asdict()
    given = Feedback(
        finding=finding, verdict=verdict, comment=comment, author=author, at=now, **row
    )
    put(db, feedback, repository=key, **asdict(given))
    if verdict == "rejected":
        outcomes.settle(db, key, finding, "dismissed")
        db.execute(delete(notes).where(notes.c.repository == key, notes.c.finding == finding))
    return given


def listed(db: Connection, key: str, limit: int | None = None) -> list[Feedback]:
    found = select(*FIELDS).where(F.repository == key).order_by(F.at.desc()).limit(limit)
    return [Feedback(**row._asdict()) for row in db.execute(found)]


def on(db: Connection, key: str, finding_ids: Sequence[str]) -> dict[str, Feedback]:
    rows = db.execute(select(*FIELDS).where(F.repository == key, F.finding.in_(finding_ids)))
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


def rules(db: Connection, key: str) -> tuple[Rule, ...]:
    counts = select(F.rule, func.count(), func.count().filter(F.verdict == "rejected"))
    counts = counts.where(F.repository == key, F.category.not_in(PROTECTED)).group_by(F.rule)
    found = []
    for rule, samples, rejected in sorted(db.execute(counts.having(func.count() >= MIN_SAMPLES))):
        share, tally = rejected / samples, {"rule": rule, "samples": samples, "rejected": rejected}
        if share >= NOISY:
            found.append(Rule(kind="noisy", weight=round(1 - share / 2, 2), **tally))
        elif share <= VALUED:
            found.append(Rule(kind="valued", weight=1.0, **tally))
    return tuple(found)
