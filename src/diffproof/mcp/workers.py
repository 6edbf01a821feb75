"""The processes that calls run in. One that has finished is kept, so the next call starts warm."""

import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Self

import anyio
import msgspec
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from diffproof.core.limits import MB
from diffproof.mcp.messages import Done, Failed, Job, Reply, Step

AT_ONCE = 4
MAX_REPLY_BYTES = 50 * MB
HEARTBEAT = 10  # Seconds. Clients that time a call out start again at each sign of progress.
GRACE = 5  # Seconds for an interrupted worker to clear up.
GONE = (anyio.IncompleteRead, anyio.BrokenResourceError, ConnectionError)

Report = Callable[[str], Awaitable[None]]


class Workers:
    def __init__(self) -> None:
        self._idle: list[Process] = []
        self._room = anyio.Semaphore(AT_ONCE)

    async def __aenter__(self) -> Self:
        self._idle.append(await _start())
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._idle:
            await _stop(self._idle.pop())

    async def run(self, job: Job, report: Report) -> Done | Failed:
        async with self._room:
            self._idle = [worker for worker in self._idle if worker.returncode is None]
            worker = self._idle.pop() if self._idle else await _start()
            try:
                outcome = await _converse(worker, job, report)
                self._idle.append(worker)
                return outcome
            except GONE:
                return Failed("The process that ran this call ended early. Try again.")
            finally:
                if worker not in self._idle:
                    await _stop(worker)


async def _start() -> Process:
    # With -P it imports nothing from the repository that it runs in.
    argv = [sys.executable, "-P", "-m", "diffproof.mcp.worker"]
    return await anyio.open_process(argv, stderr=None, start_new_session=True)


async def _converse(worker: Process, job: Job, report: Report) -> Done | Failed:
    assert worker.stdin and worker.stdout
    await worker.stdin.send(msgspec.json.encode(job) + b"\n")
    replies = BufferedByteReceiveStream(worker.stdout)
    reply: Reply = Step("working")
    while True:
        with anyio.move_on_after(HEARTBEAT):
            line = await replies.receive_until(b"\n", MAX_REPLY_BYTES)
            reply = msgspec.json.decode(line, type=Reply)
        if not isinstance(reply, Step):
            return reply
        await report(reply.text)


async def _stop(worker: Process) -> None:
    assert worker.stdin
    with anyio.CancelScope(shield=True):
        with anyio.move_on_after(GRACE), suppress(*GONE):
            await worker.stdin.aclose()
            await worker.wait()
        with suppress(ProcessLookupError):
            worker.kill()
        await worker.aclose()
