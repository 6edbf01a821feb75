"""The two calls that a runner makes. Each is taken once, in time, from the run that we started."""

import time
from functools import cache
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Request, Response
from sqlalchemy import Connection
from starlette.concurrency import run_in_threadpool

from diffproof.app.delegated.messages import (
    ANSWER_PATH,
    CLAIM_PATH,
    MAX_ANSWER_BYTES,
    Analysed,
    Answer,
    Failed,
    Grant,
    Order,
    Ran,
)
from diffproof.core.errors import UsageError
from diffproof.core.redaction import redact_all
from diffproof.github.apps import installation_token
from diffproof.github.oidc import Run, Verifier
from diffproof.server.access import Server
from diffproof.server.api import as_json
from diffproof.server.errors import Refusal, found
from diffproof.server.service import Service
from diffproof.store import audit, delegations, jobs
from diffproof.store.delegations import WAITING, Delegation
from diffproof.store.jobs import OPEN, Job
from diffproof.store.packing import pack, unpack

router = APIRouter(tags=["runner"])
_verifier = cache(Verifier)  # It keeps the issuer's keys.
USED = "This run has made that call already."


def _caller(request: Request, service: Server) -> Delegation:
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if not (run := _verifier(service.hub.host, service.settings.url).verify(token)):
        raise Refusal(
            401,
            "This needs an identity token that GitHub Actions made for this server.",
            "Check that the runner's DIFFPROOF_SERVER_URL is the server's SERVER_URL.",
        )
    with service.store.reading() as db:
        sent = found(delegations.find(db, runner_id=run.repository_id, run=run.run_id), "run")
        _check_run(run, sent)
        _waiting_job(db, sent)
    return sent


Caller = Annotated[Delegation, Depends(_caller)]


@router.post(CLAIM_PATH)
def claim(sent: Caller, service: Server) -> Response:
    """A run's order, and a token that reads its one repository. It needs Actions' OIDC token."""
    with service.store.writing() as db:
        job = _waiting_job(db, sent)
        if not delegations.move(db, job.id, ("sent",), "claimed"):
            raise Refusal(409, USED)
        audit.add(db, sent.runner, "claimed a job", job.repository, job.id, f"run {sent.run}")
    order, app = unpack(sent.task, Order), found(service.hub.app(), "App")
    name = order.pull.repo.partition("/")[2]
    token = installation_token(app, job.installation, [name], {"contents": "read"})()
    return as_json(Grant(order, token or ""))


@router.post(ANSWER_PATH, status_code=204)
async def answer(request: Request, sent: Caller, service: Server) -> Response:
    """A run's result. It needs Actions' OIDC token."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_ANSWER_BYTES:
            raise Refusal(413, "The answer is over 5 MB.")
    await run_in_threadpool(_take, service, sent, body)
    return Response(status_code=204)


def _take(service: Service, sent: Delegation, body: bytearray) -> None:
    kind = Ran if unpack(sent.task, Order).profile else Analysed
    try:
        given: Answer = msgspec.json.decode(body, type=kind | Failed)
        # Redaction can lengthen a text past its limit, and what is stored must open again.
        given = msgspec.convert(msgspec.to_builtins(redact_all(given)), kind | Failed)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        remedy = "Install the server's release of diffproof on the runner."
        raise UsageError(f"The answer is not valid: {str(error)[:200]}.", remedy) from None
    packed = pack(given)
    # A run that never had the order can only say that it failed.
    origins = WAITING if isinstance(given, Failed) else ("claimed",)
    with service.store.writing() as db:
        jobs.lock(db)
        job = _waiting_job(db, sent)
        if not delegations.move(db, job.id, origins, "answered", packed):
            raise Refusal(409, "This run has answered already, or never claimed its order.")
        if not job.workflow:  # Otherwise a worker has it, and will look again.
            jobs.change(db, job.id, due=time.time())
        audit.add(db, sent.runner, "answered a job", job.repository, job.id, f"run {sent.run}")
    service.wake.set()


def _check_run(run: Run, sent: Delegation) -> None:
    # Running it again keeps its id.
    if run.workflow_ref != sent.workflow_ref or run.run_attempt != 1:
        raise Refusal(403, "This is not the workflow or the attempt that the server started.")
    if sent.private and run.repository_visibility == "public":
        raise Refusal(403, "Private code does not go to a public runner.")


def _waiting_job(db: Connection, sent: Delegation) -> Job:
    if sent.state == "answered":
        raise Refusal(409, USED)
    job = jobs.get(db, sent.job)
    if not job or job.state not in OPEN or time.time() >= sent.expires:
        raise Refusal(410, "The server no longer waits for this run: it is late, or superseded.")
    return job
