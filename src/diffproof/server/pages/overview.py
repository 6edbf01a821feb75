"""The pages of totals, and the guide."""

import re
from collections import Counter
from typing import Annotated, get_args

from fastapi import APIRouter, Query, Response
from msgspec import Struct

from diffproof.server import costs, reviews, tenancy
from diffproof.server.costs import Cap
from diffproof.server.pages import charts, formats, preferences
from diffproof.server.pages.rendering import Visit
from diffproof.server.reviews import Row
from diffproof.store import figures, jobs, tenants
from diffproof.store.jobs import J, Job
from diffproof.store.records import Project
from diffproof.store.repositories import within

router = APIRouter()
Days = Annotated[int, Query(ge=1, le=366)]
STACKED = ("passed", "needs_human", "incomplete", "failed", "skipped")
RECENT, MOST_ROWS = 100, 8


class Check(Struct, frozen=True):
    at: float
    pull: str
    name: str
    result: str
    page: str = ""


@router.get("/")
def overview(visit: Visit, days: Days = 30, repository: str = "") -> Response:
    period, scope = charts.last_days(days), visit.viewer.narrowed(repository)
    recent = reviews.listed(visit.service, visit.viewer, repository, size=RECENT)
    with visit.service.store.reading() as db:
        counted = {day.day: day.by_status for day in figures.days(db, scope, period[0])}
        categories = figures.outcomes(db, scope, period[0], "category")
        noisiest = figures.noisiest(db, scope, period[0], MOST_ROWS)
        speeds = figures.speeds(db, scope, period[0])
        ci = jobs.where(db, J.kind == "ci", within(J.repository, scope), limit=RECENT)
    projects = visit.projects()
    stacked = {day: {s: n[s] for s in STACKED if s in n} for day, n in counted.items()}
    rated = {day: rate for day, n in counted.items() if (rate := _pass_rate(n)) is not None}
    rates = {day: {"passed": rate, "not_passed": 1 - rate} for day, rate in rated.items()}
    statuses = sum(map(Counter, counted.values()), Counter[str]())
    return visit.show(
        "overview",
        days=days,
        repository=repository,
        projects=projects,
        statuses={status: statuses[status] for status in STACKED if statuses[status]},
        pass_rate=_pass_rate(statuses),
        volume=charts.by_day(period, stacked, formats.number, least=2),
        rates=charts.by_day(period, rates, formats.percent, least=1),
        categories=categories,
        noisiest=noisiest,
        speeds=speeds,
        checks=_checks(recent, ci, projects)[:MOST_ROWS],
        recent=recent[:MOST_ROWS],
    )


@router.get("/cost")
def cost(visit: Visit, days: Days = 30, repository: str = "") -> Response:
    service, viewer, period = visit.service, visit.viewer, charts.last_days(days)
    preferences.refresh(service)
    caps = costs.costs(service, viewer, 1).caps
    with service.store.reading() as db:
        scope = viewer.narrowed(repository)
        by = {name: figures.costs(db, scope, period[0], name) for name in get_args(figures.By)}
        today = sum(row.cost_usd for row in figures.costs(db, viewer.scope, period[-1], "day"))
    limits = tenancy.operator_caps(service)
    if visit.local:  # The command line's reviews are not in the server's accounts.
        caps = [Cap("All your reviews", today, limits[tenancy.DAILY])]
    projects = visit.projects()
    daily = {row.name: {"spent": row.cost_usd} for row in by["day"]}
    limit = caps[0].daily_budget_usd if len(caps) == 1 or viewer.admin else None
    return visit.show(
        "cost",
        days=days,
        repository=repository,
        projects=projects,
        names={project.key: project.name for project in projects},
        by=by,
        caps=caps,
        limits=limits,
        chart=charts.by_day(period, daily, formats.money, least=0.01, limit=limit),
    )


@router.get("/guide")
def guide(visit: Visit) -> Response:
    service = visit.service
    preferences.refresh(service)
    recent = reviews.listed(service, visit.viewer, size=RECENT)
    with service.store.reading() as db:
        installed = any(visit.viewer.sees_installation(one.id) for one in tenants.listed(db))
    app = service.hub.credentials()
    steps = {
        "review": bool(recent),
        "model": bool(service.operator.get("model")) or any(row.model for row in recent),
        "hooks": any(row.interface == "hook" for row in recent),
        "pull": any(row.pull_request for row in recent),
        "app": bool(app.id) or service.hub.has_token,
        "installed": installed or (service.hub.has_token and not app.id),
        "sign_in": bool(app.client_id),
    }
    install = f"{service.hub.host.web}/apps/{app.slug}" if app.slug else None
    return visit.show("guide", steps=steps, install=install)


def _pass_rate(statuses: dict[str, int]) -> float | None:
    """A review with nothing to review neither passes nor fails."""
    judged = sum(statuses.values()) - statuses.get("skipped", 0)
    return statuses.get("passed", 0) / judged if judged else None


def _checks(newest_first: list[Row], ci: list[Job], projects: list[Project]) -> list[Check]:
    """The latest result of each check on each pull request."""
    names = {project.key: project.name for project in projects}
    checks = [
        Check(
            row.started,
            f"{row.repository_name} #{row.pull_request}",
            "review",
            row.status if row.state == "done" else row.state,
            f"/reviews/{row.id}",
        )
        for row in newest_first
        if row.pull_request
    ]
    for job in ci:
        if named := re.search(r"#(\d+) ci (\S+)$", job.series or ""):
            pull = f"{names.get(job.repository, '')} #{named[1]}"
            result = job.detail.lower() if job.state == "done" else job.state
            checks.append(Check(job.created, pull, named[2], result))
    checks.sort(key=lambda check: check.at)
    latest = {(check.pull, check.name): check for check in checks}
    return sorted(latest.values(), key=lambda check: -check.at)
