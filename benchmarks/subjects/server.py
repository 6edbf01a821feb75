"""One `diffproof serve`. The load and the stand-in GitHub are on 127.0.0.1, and share its cores."""

import asyncio
import gc
import json
import multiprocessing
import statistics
import time
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import inputs
from timing import called, served

from support import chaos as trial
from support.github import GitHub
from support.github.fixtures import SHOP, broken
from support.github.routes.apps import app_of
from support.github.workflow import pull_event
from support.postgres import Postgres
from support.serving import BUSY, Deployment, about, diff_of, pull_payload, signed, until

RATE, CONNECTIONS, REAL_PULLS = 200, 64, 40
UNLIMITED = {"DIFFPROOF_REPOSITORY_RATE": 9999, "DIFFPROOF_INSTALLATION_RATE": 9999}
PATIENCE = 600


@contextmanager
def database(bench):
    """A URL, or None for SQLite."""
    with Postgres() if bench.given.postgres else nullcontext() as postgres:
        yield postgres and postgres.url()


@contextmanager
def _serving(bench, **variables):
    with database(bench) as url, GitHub(bench.folder) as github:
        app_of(github).install(repo := github.create_repo("acme/shop", SHOP))
        variables |= {"DATABASE_URL": url} if url else {}
        with Deployment(bench.folder, github, **variables) as site:
            process = site.serve()
            until(lambda: "reconcile job is done" in site.log_file.read_text())
            yield site, process, repo


def api(bench):
    def pasted(change):
        """So the checks that need the whole repository do not run."""
        fault = diff_of("fault.py", broken(f"{inputs.FOUND}_{time.time_ns()}"))
        patch = f"{bench.clone.git('diff', *change)}\n{fault}"

        def review():
            job = site.send("POST", "/reviews", {"diff": patch})["id"]
            while (found := site.get(f"/reviews/{job}"))["state"] in BUSY:
                time.sleep(0.02)
            return inputs.FOUND in str(found["review"]["findings"])

        return served(process, review)

    def delivered(count):
        pulls = [repo.open_pull({"a.py": broken(f"name{time.time_ns()}")}) for _ in range(count)]
        payloads = list(map(pull_payload, pulls))

        def review():
            for payload in payloads:
                site.deliver(payload)
            runs, wanted = repo.check_runs, len(repo.pulls)
            until(lambda: sum("conclusion" in run for run in runs) >= wanted, PATIENCE)
            return all(len(pull.reviews) == 1 for pull in pulls)

        return served(process, review)

    with _serving(bench, **UNLIMITED) as (site, process, repo):
        pasted(bench.changes[20][0])  # The first one loads the reviewer.
        bench.each_change("`POST /reviews` with a pasted diff, until it is done", pasted)
        timings = {count: delivered(count) for count in (6, 60)}
    note = f"{60 * 60 / timings[60].seconds:.0f} a minute"
    bench.row("From webhook to posted review", "small pull requests", timings, note)


def webhooks(bench):
    """GitHub's example payload, each making a job. Real reviews run all the while."""

    def request(number):
        payload = payloads[number % REAL_PULLS]
        numbered = payload["pull_request"] | {"number": number + 1}
        body = json.dumps(payload | {"pull_request": numbered}).encode()
        headers = signed(body) | {"Host": "127.0.0.1", "Content-Length": len(body)}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"POST /webhook HTTP/1.1\r\n{head}\r\n".encode() + body

    def p99(numbers):
        load, waits = (site.variables["PORT"], list(map(request, numbers))), []
        timing = served(process, lambda: not waits.extend(pool.apply_async(_load, load).get(90)))
        slow = statistics.quantiles(waits, n=100)[98]
        return timing._replace(seconds=slow, cpu=timing.cpu / len(numbers))

    # In this process, the load would share the GIL with the stand-in.
    spawn = multiprocessing.get_context("spawn")
    with spawn.Pool(1) as pool, _serving(bench) as (site, process, repo):
        pulls = [repo.open_pull({"a.py": broken(f"name{n}")}) for n in range(REAL_PULLS)]
        payloads = [pull_event(pull).payload | about(repo) for pull in pulls]
        timings = {len(numbers): p99(numbers) for numbers in (range(200), range(200, 2200))}
    bench.row(f"The answer to a webhook at {RATE} a second, p99", "webhooks", timings)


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


def soak(bench):
    """Whether memory stays flat over 1,000 pasted diffs, each one different."""

    def hundred(done):
        for n in range(done - 100, done):
            site.send("POST", "/reviews", {"diff": diff_of(f"m{n}.py", broken(f"name{n}"))})
        counted = f'diffproof_reviews_total{{status="failed"}} {done}.0'
        return until(lambda: counted in site.api.get("/metrics").text, PATIENCE)

    timings, held = {}, []
    with _serving(bench, **UNLIMITED) as (site, process, _):
        for done in range(100, 1001, 100):
            timings[done] = served(process, partial(hundred, done))
            threads, files = (
                list(Path(f"/proc/{process.pid}", n).iterdir()) for n in ("task", "fd")
            )
            held.append(f"{len(threads)} threads, {len(files)} open files")
    ends = {done: timings[done] for done in (100, 1000)}
    bench.row("The latest 100 reviews of a server", "reviews", ends, f"{held[0]} / {held[-1]}")


def chaos(bench):
    """Whether each pull request gets one review while workers and the database are killed."""

    def run():
        outcomes = trial.outcomes(trial.run(bench.folder, github, postgres, 200)[0])
        assert outcomes == {trial.EXACTLY_ONCE: 200}, outcomes
        return outcomes

    with GitHub(bench.folder) as github, Postgres() as postgres:
        timings = {200: called(run)}
    bench.row("Killed workers and a database crash", "pull requests", timings, "One review each")
