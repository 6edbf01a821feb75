"""Health and metrics."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from diffproof.server.access import Anyone, Server, Who
from diffproof.server.api import as_json
from diffproof.server.health import Part, Report

router = APIRouter(tags=["operations"])


@router.get("/health/live")
async def live() -> Response:
    """The process answers."""
    return as_json({"status": "ok"})


@router.get("/health/ready")
def ready(request: Request) -> Response:
    """The database answers, so work can be taken in."""
    is_ready = request.app.state.health.ready()
    return as_json({"status": "ok" if is_ready else "down"}, 200 if is_ready else 503)


@router.get("/health")
def health(request: Request, viewer: Anyone) -> Response:
    """Each dependency's status. Admins get the details too."""
    report: Report = request.app.state.health.report()
    if not (viewer and viewer.admin):
        report = Report(report.status, {name: Part(p.status) for name, p in report.checks.items()})
    return as_json(report, 503 if report.status == "down" else 200)


@router.get("/metrics", response_class=Response)
def metrics(service: Server, viewer: Who) -> Response:
    """For Prometheus, with an API key."""
    viewer.need_admin()
    return Response(service.metrics.text(service.store), media_type=CONTENT_TYPE_LATEST)
