"""How fast one `diffproof serve` takes webhooks and reviews, and whether its memory stays flat.

    python benchmarks/server_speed.py [webhooks] [reviews] [memory] [--postgres]

All load goes to 127.0.0.1. The load generator and the stand-in GitHub share the machine with the
server, so its own CPU time, its children's included, is given too. Linux only.
"""

import argparse
import asyncio
import gc
import json
import multiprocessing
import os
import statistics
import sys
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.github import GitHub
from support.github.fixtures import SHOP, broken
from support.github.routes.apps import app_of
from support.github.workflow import pull_event
from support.postgres import Postgres
from support.serving import (
    Deployment,
    about,
    clean_folder,
    diff_of,
    pull_payload,
    signed,
    until,
)

RATE, SECONDS, CONNECTIONS = 200, 10, 64
REAL_PULLS = 40
PATIENCE = 1800


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def footprint(process):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    status = {line.split(":")[0]: line.split()[1] for line in lines if len(line.split()) > 1}
    files = len(list(Path(f"/proc/{process.pid}/fd").iterdir()))
    return f"{int(status['VmRSS']) / 1024:.1f} MB, {status['Threads']} threads, {files} open files"


def webhooks(site, server, _):
    """GitHub's example payload, each making a job. Real reviews run all the while."""
    repo, requests = site.github.repos["acme/shop"], []
    pulls = [repo.open_pull({"a.py": broken(f"name{n}")}) for n in range(REAL_PULLS)]
    payloads = [pull_event(pull).payload | about(repo) for pull in pulls]
    for number in range(RATE * SECONDS):
        payload = payloads[number % REAL_PULLS]
        numbered = payload["pull_request"] | {"number": number + 1}
        body = json.dumps(payload | {"pull_request": numbered}).encode()
        headers = signed(body) | {"Host": "127.0.0.1", "Content-Length": len(body)}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        requests.append(f"POST /webhook HTTP/1.1\r\n{head}\r\n".encode() + body)
    before = cpu_seconds(server)
    # In this process, the load would share the GIL with the stand-in.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        waits = pool.apply_async(_load, [site.variables["PORT"], requests]).get(SECONDS * 9)
    cuts = statistics.quantiles(waits, n=100)
    print(
        f"webhooks: {len(waits)} of {len(requests[0]) // 1000} kB at {RATE} a second: "
        f"p50 {cuts[49] * 1000:.0f} ms, p99 {cuts[98] * 1000:.0f} ms, "
        f"{cpu_seconds(server) - before:.1f} s of CPU"
    )


def _load(port, requests):
    gc.disable()
    return asyncio.run(_send(port, requests))


async def _send(port, requests):
    """On a fixed schedule. A wait counts from when the request was due, not from when it left."""
    idle = asyncio.Queue()
    for _ in range(CONNECTIONS):
        idle.put_nowait(await asyncio.open_connection("127.0.0.1", port))
    start = time.monotonic() + 0.2

    async def one(number, request):
        due = start + number / RATE
        await asyncio.sleep(due - time.monotonic())
        reader, writer = await idle.get()
        writer.write(request)
        answer = await reader.readuntil(b"}")
        assert answer.startswith(b"HTTP/1.1 202"), answer
        idle.put_nowait((reader, writer))
        return time.monotonic() - due

    return await asyncio.gather(*(one(*pair) for pair in enumerate(requests)))


def reviews(site, server, size):
    """From the webhook to the posted comment and check run."""
    repo = site.github.repos["acme/shop"]
    pulls = [repo.open_pull({f"shop/m{n}.py": broken(f"name{n}")}) for n in range(size or 120)]
    payloads = [pull_payload(pull) for pull in pulls]
    started, before, own = time.monotonic(), cpu_seconds(server), sum(os.times()[:4])
    for payload in payloads:
        site.deliver(payload)
    until(lambda: sum("conclusion" in run for run in repo.check_runs) >= len(pulls), PATIENCE)
    seconds = time.monotonic() - started
    assert all(len(pull.reviews) == 1 for pull in pulls)
    print(
        f"reviews: {len(pulls) / seconds * 60:.0f} a minute; CPU for each: "
        f"{(cpu_seconds(server) - before) / len(pulls):.2f} s in the server, "
        f"{(sum(os.times()[:4]) - own) / len(pulls):.2f} s in the stand-in"
    )


def memory(site, server, size):
    """Pasted diffs, each one different."""
    size, started = size or 1000, time.monotonic()
    for done in range(0, size, size // 10):
        for n in range(done, done + size // 10):
            site.send("POST", "/reviews", {"diff": diff_of(f"m{n}.py", broken(f"name{n}"))})
        counted = f'diffproof_reviews_total{{status="failed"}} {done + size // 10}.0'
        until(lambda line=counted: line in site.api.get("/metrics").text, PATIENCE)
        print(f"memory after {done + size // 10}: {footprint(server)}", flush=True)
    print(f"pasted diffs: {size / (time.monotonic() - started) * 60:.0f} a minute")


def main():
    parts = {part.__name__: part for part in (webhooks, reviews, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--size", type=int, help="Reviews, in place of 120 and 1,000.")
    asked = parser.parse_args()
    for name in asked.parts:
        with clean_folder() as folder, GitHub(folder) as github, ExitStack() as stack:
            app_of(github).install(github.create_repo("acme/shop", SHOP))
            variables = {}
            if name != "webhooks":
                variables |= {
                    "DIFFPROOF_REPOSITORY_RATE": 9999,
                    "DIFFPROOF_INSTALLATION_RATE": 9999,
                }
            if asked.postgres:
                variables["DATABASE_URL"] = stack.enter_context(Postgres()).url()
            site = stack.enter_context(Deployment(folder, github, **variables))
            server = site.serve()
            until(lambda site=site: "reconcile job is done" in site.log_file.read_text())
            parts[name](site, server, asked.size)


if __name__ == "__main__":
    main()
