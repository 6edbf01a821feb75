"""`POST /webhook`: check the signature, store the delivery, answer."""

import asyncio
import hmac
import time

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from diffproof.core.hashing import sha256
from diffproof.server.access import Server
from diffproof.server.api import as_json
from diffproof.server.errors import Refusal
from diffproof.server.service import Service
from diffproof.store import inbox
from diffproof.store.inbox import Delivery
from diffproof.store.tenants import OWN

router = APIRouter(tags=["webhooks"])


class Letterbox:
    """Deliveries that arrive during one write share the next, and so its wait for the disk."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._waiting: list[Delivery] = []
        self._next: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()

    async def store(self, delivery: Delivery) -> None:
        self._waiting.append(delivery)
        self._next = self._next or asyncio.create_task(self._flush())
        await asyncio.shield(self._next)

    async def _flush(self) -> None:
        async with self._turn:
            batch, self._waiting, self._next = self._waiting, [], None
            await asyncio.to_thread(self._write, batch)

    def _write(self, batch: list[Delivery]) -> None:
        with self._service.store.writing() as db:
            inbox.add(db, batch)
        self._service.wake.set()


def is_signed(secret: str, body: bytes, signature: str) -> bool:
    expected = f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"
    return bool(secret) and hmac.compare_digest(expected.encode(), signature.encode())


@router.post("/webhook", status_code=202)
async def receive(request: Request, service: Server) -> Response:
    """A delivery from GitHub, signed in `X-Hub-Signature-256`."""
    body, signature = await request.body(), request.headers.get("X-Hub-Signature-256", "")
    signed = is_signed(service.settings.github_webhook_secret or "", body, signature)
    if not signed:
        made = await run_in_threadpool(service.hub.credentials)
        signed = is_signed(made.webhook_secret, body, signature)
    service.metrics.webhooks.labels("accepted" if signed else "refused").inc()
    if not signed:
        problem = "The signature is wrong." if signature else "The delivery has no signature."
        raise Refusal(401, problem, "Check GITHUB_WEBHOOK_SECRET on both sides.")
    event = request.headers.get("X-GitHub-Event", "")[:100]
    delivery = Delivery(
        digest=sha256(body),
        delivery=request.headers.get("X-GitHub-Delivery", "")[:100],
        event=event,
        received=time.time(),
        body=service.vault.seal(OWN, body),
    )
    await request.app.state.letterbox.store(delivery)
    return as_json({"status": "accepted"}, 202)
