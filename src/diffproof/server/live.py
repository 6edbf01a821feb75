"""A review's events as they happen, from whichever process runs it."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Literal

from msgspec import Struct
from starlette.concurrency import run_in_threadpool

from diffproof.core.events import Event
from diffproof.server import reviews
from diffproof.server.reviews import Row
from diffproof.server.service import Service
from diffproof.server.viewer import Viewer
from diffproof.store.jobs import BUSY

POLL_SECONDS = 0.25
STATE_SECONDS = 15  # It is repeated this often, so that a proxy keeps the connection.


class Update(Struct, frozen=True, omit_defaults=True):
    """`progress` has the event and its `id`; `state`, and the closing `end`, have the review."""

    type: Literal["progress", "state", "end"]
    data: Event | Row
    id: int | None = None


async def follow(
    service: Service, viewer: Viewer, review_id: str, after: int
) -> AsyncIterator[Update]:
    state, said = "", 0.0
    while not service.stopping.is_set():
        row, events = await run_in_threadpool(reviews.news, service, viewer, review_id, after)
        for happened in events:
            after = happened.at
            yield Update("progress", happened.event, after)
        if row.state not in BUSY:
            yield Update("end", row)
            return
        if row.state != state or time.monotonic() > said + STATE_SECONDS:
            state, said = row.state, time.monotonic()
            yield Update("state", row)
        await asyncio.sleep(POLL_SECONDS)
