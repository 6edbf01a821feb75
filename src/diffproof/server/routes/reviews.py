"""Reviews, their live events, decisions and feedback."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

import msgspec
from fastapi import Header, Query, WebSocket, WebSocketDisconnect
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from diffproof.server import costs, live, notes, reviews
from diffproof.server.access import Server, Who
from diffproof.server.api import MOST, Api, Size
from diffproof.server.reviews import Accepted, Decision, Full, Row, Submission
from diffproof.store.access import StoreError
from diffproof.store.feedback import Feedback
from diffproof.store.figures import By
from diffproof.store.history import Filter

api = Api("reviews")
After = Annotated[int, Query(ge=0, lt=2**63, description="The id of the last event seen.")]


@api.route("POST /reviews", 202)
def submit(service: Server, viewer: Who, body: Submission) -> Accepted:
    """Review a diff or a pull request. A diff is never posted."""
    return reviews.submit(service, viewer, body)


@api.route("GET /reviews")
def list_reviews(
    service: Server,
    viewer: Who,
    repository: str | None = None,
    status: str | None = None,
    mode: str | None = None,
    interface: str | None = None,
    pull_request: Annotated[int | None, Query(ge=1, le=MOST)] = None,
    before: str = "",
    size: Size = 50,
) -> list[Row]:
    """Newest first. For the next page, `before` is the id of this one's last review."""
    only = Filter(status=status, mode=mode, interface=interface, pull_request=pull_request)
    return reviews.listed(service, viewer, repository, only, before, size)


@api.route("GET /reviews/{review_id}")
def get_review(service: Server, viewer: Who, review_id: str) -> Full:
    """A review with its diff and its trace."""
    return reviews.get(service, viewer, review_id)


@api.router.get("/reviews/{review_id}/events", response_class=StreamingResponse)
async def events(
    service: Server,
    viewer: Who,
    review_id: str,
    after: After = 0,
    last_event_id: Annotated[int, Header(ge=0, lt=2**63)] = 0,
) -> StreamingResponse:
    """Server-sent events: `progress`, `state`, and at last `end`."""
    await run_in_threadpool(reviews.news, service, viewer, review_id, 2**62)

    async def lines() -> AsyncIterator[bytes]:
        with suppress(StoreError):  # The client connects again, and resumes.
            async for update in live.follow(service, viewer, review_id, last_event_id or after):
                head = f"event: {update.type}\n" + (f"id: {update.id}\n" if update.id else "")
                yield head.encode() + b"data: " + msgspec.json.encode(update.data) + b"\n\n"

    unbuffered = {"X-Accel-Buffering": "no"}
    return StreamingResponse(lines(), media_type="text/event-stream", headers=unbuffered)


@api.router.websocket("/reviews/{review_id}/ws")
async def socket(
    service: Server, viewer: Who, connection: WebSocket, review_id: str, after: After = 0
) -> None:
    await run_in_threadpool(reviews.news, service, viewer, review_id, 2**62)
    await connection.accept()
    with suppress(WebSocketDisconnect, StoreError):
        async for update in live.follow(service, viewer, review_id, after):
            await connection.send_text(msgspec.json.encode(update).decode())
        await connection.close()


@api.route("GET /approvals")
def list_approvals(service: Server, viewer: Who, size: Size = 200) -> list[Row]:
    """The reviews that wait for a decision."""
    return reviews.awaiting(service, viewer, size)


@api.route("POST /reviews/{review_id}/decision")
def decide(service: Server, viewer: Who, review_id: str, body: Decision) -> Row:
    """Approve, which posts the review once, or reject, which posts nothing."""
    return reviews.decide(service, viewer, review_id, body)


@api.route("POST /reviews/{review_id}/feedback", 201)
def give_feedback(service: Server, viewer: Who, review_id: str, body: notes.Judgement) -> Feedback:
    """Say whether a finding was right."""
    return notes.give_feedback(service, viewer, review_id, body)


@api.route("GET /costs")
def get_costs(
    service: Server,
    viewer: Who,
    days: Annotated[int, Query(ge=1, le=3660)] = 30,
    by: By = "day",
    repository: str | None = None,
) -> costs.Costs:
    """What was spent, and today's spending against the caps."""
    return costs.costs(service, viewer, days, by, repository)
