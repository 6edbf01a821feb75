"""A process that runs one call after another until its input closes.

A thread cannot be stopped, but a process can be interrupted as by Ctrl-C: model calls are dropped,
tools are ended and scratch files removed.
"""

import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from traceback import format_exc
from typing import BinaryIO

import msgspec

from diffproof.app.advice import without_flags
from diffproof.app.options import Options
from diffproof.core.errors import DiffproofError
from diffproof.core.events import Emit, Event
from diffproof.core.redaction import redact, redact_all
from diffproof.mcp.calls import call
from diffproof.mcp.messages import Done, Failed, Job, Reply, Step
from diffproof.mcp.tools import TOOLS
from diffproof.workspace.process import kill_all


def main() -> None:
    # Whatever a library or a child reads or prints, it is not on these two.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    lock, jobs = threading.Lock(), SimpleQueue[bytes]()

    def send(reply: Reply) -> None:
        with lock, suppress(BrokenPipeError):
            outgoing.write(msgspec.json.encode(redact_all(reply)) + b"\n")
            outgoing.flush()

    def emit(event: Event) -> None:
        if event.kind != "finished":
            send(Step(f"{event.step}: {event.detail}" if event.detail else event.step))

    signal.signal(signal.SIGTERM, _interrupt_once)
    try:
        threading.Thread(target=_listen, args=[incoming, jobs], daemon=True).start()
        while True:
            send(_answer(msgspec.json.decode(jobs.get(), type=Job), emit))
    except KeyboardInterrupt:
        kill_all()


def _interrupt_once(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A second would cut the clearing up short.
    raise KeyboardInterrupt


def _listen(incoming: BinaryIO, jobs: SimpleQueue[bytes]) -> None:
    """The input closes when a call is cancelled, and however the server ends."""
    for line in incoming:
        jobs.put(line)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def _answer(job: Job, emit: Emit) -> Done | Failed:
    # Many models send null for an argument that they mean to leave out.
    arguments = {name: value for name, value in job.arguments.items() if value is not None}
    shape = TOOLS[job.tool].arguments
    try:
        given = msgspec.convert(arguments, shape, strict=False)
    except msgspec.ValidationError as error:
        return Failed(f"{error}. {job.tool} takes: {', '.join(shape.__struct_fields__)}.")
    config = Path(job.config_file) if job.config_file else None
    options = Options(flags=job.flags, config_file=config, interface="mcp")
    try:
        return Done(msgspec.to_builtins(call(given, list(map(Path, job.folders)), options, emit)))
    except DiffproofError as error:
        return Failed(f"{error.problem} {without_flags(error.remedy)}".strip())
    except OSError as error:
        return Failed(str(error))
    except Exception as error:  # noqa: BLE001 - a bug in one call must not end the agent's session
        print(redact(format_exc()), file=sys.stderr)
        return Failed(f"{type(error).__name__}: this is a bug in diffproof; see the server's log.")


if __name__ == "__main__":
    main()
