"""What became of each finding: still open, fixed or dismissed."""

from collections import Counter, defaultdict
from typing import Literal

from sqlalchemy import Connection, select, update

from diffproof.core.finding import Finding
from diffproof.core.review import Review
from diffproof.store.records import Begun, day_of
from diffproof.store.schema import add_up, daily_findings, findings, put

State = Literal["open", "fixed", "dismissed"]
DISMISSALS = ("dismissed", "ignored by the comment")  # How such a `Finding.dropped` starts.
F = findings.c


def track(db: Connection, begun: Begun, review: Review) -> None:
    key = begun.project.key
    # Against another base, or in another mode, a finding can be absent without being fixed.
    series = f"{begun.change} {review.mode} {'' if begun.pull_request else review.base}"
    seen: list[tuple[Finding, State]] = [(finding, "open") for finding in review.findings]
    seen += [(f, "dismissed") for f in review.dropped if (f.dropped or "").startswith(DISMISSALS)]
    totals: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for finding, state in seen:
        mine = select(F.day, F.category, F.state).where(F.repository == key, F.id == finding.id)
        day, category, was = db.execute(mine).first() or (day_of(begun.at), finding.category, None)
        put(
            db,
            findings,
            repository=key,
            id=finding.id,
            day=day,
            rule=finding.rule,
            category=category,
            severity=finding.severity,
            path=finding.path,
            title=finding.title,
            state=state,
            review=begun.id,
            series=series,
            cause=finding.cause.path if finding.cause else finding.path,
        )
        totals[day, finding.rule, category][state] += 1
        totals[day, finding.rule, category].subtract([was] if was else [])
    for (day, rule, category), counts in totals.items():
        add_up(db, daily_findings, day=day, repository=key, rule=rule, category=category, **counts)
    if not review.gaps:
        _close_absent(db, begun, review, series)


def settle(db: Connection, key: str, finding_id: str, state: State) -> None:
    mine = (F.repository == key, F.id == finding_id)
    row = db.execute(select(F.day, F.rule, F.category, F.state).where(*mine)).first()
    if row and row.state != state:
        db.execute(update(findings).where(*mine), {"state": state})
        where = {"day": row.day, "repository": key, "rule": row.rule, "category": row.category}
        add_up(db, daily_findings, **where, **{row.state: -1, state: 1})


def _close_absent(db: Connection, begun: Begun, review: Review, series: str) -> None:
    key = begun.project.key
    present = {finding.id for finding in (*review.findings, *review.dropped)}
    reviewed = {file.path for file in review.coverage if file.state == "reviewed"}
    earlier = select(F.id, F.cause).where(F.repository == key, F.series == series)
    for finding_id, cause in db.execute(earlier.where(F.state == "open")).all():
        if finding_id not in present and cause in reviewed:
            settle(db, key, finding_id, "fixed")
