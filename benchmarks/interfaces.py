"""The same quick review through the hooks, the Action, the API and MCP; and other commands."""

import json
import os
import time
from functools import partial

import inputs
from timing import BIN, Timing, alternately, middle, once, over, row

DIFFPROOF = BIN / "diffproof"
RUNS = 3


def hook(bench):
    once([DIFFPROOF, "hooks", "install", "pre-commit"], bench.clone)
    job = partial(once, ["git", "hook", "run", "pre-commit"], bench.clone, {"DIFFPROOF_CACHE": "0"})
    for size, changes in bench.changes.items():
        row(f"The pre-commit hook, {size}", *over(bench, changes, [job], RUNS))
    once([DIFFPROOF, "hooks", "uninstall"], bench.clone)


def action(bench):
    event = bench.folder / "event.json"
    env = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": str(event)}
    env |= {"GITHUB_REPOSITORY": "owner/name", "DIFFPROOF_CACHE": "0"}
    for size, changes in bench.changes.items():
        timings = []
        for pair in changes[:3]:
            base, head = (
                {"sha": inputs.git(bench.clone, "rev-parse", ref), "ref": "main"}
                | {"repo": {"full_name": "owner/name"}}
                for ref in pair
            )
            pull = {"number": 1, "base": base, "head": head}
            event.write_text(json.dumps({"action": "opened", "pull_request": pull}))
            job = partial(once, [DIFFPROOF, "action", "--dry-run"], bench.clone, env)
            timings += alternately([job], RUNS)
        row(f"`action --dry-run`, {size}", middle(timings))


def api(bench):
    """A pasted diff, so the checks that need the whole repository do not run."""
    from support.github import GitHub
    from support.serving import Deployment

    (bench.folder / "server").mkdir()
    with (
        GitHub(bench.folder / "github") as github,
        Deployment(bench.folder / "server", github) as d,
    ):
        d.serve()

        def review(patch):
            started = time.perf_counter()
            job = d.send("POST", "/reviews", {"diff": patch})["id"]
            while d.get(f"/reviews/{job}")["state"] != "done":
                time.sleep(0.02)
            return Timing(time.perf_counter() - started)

        for size, changes in bench.changes.items():
            jobs = [partial(review, inputs.git(bench.clone, "diff", *pair)) for pair in changes[:3]]
            row(f"`POST /reviews` until done, {size}", middle(alternately(jobs, RUNS)))


def mcp(bench):
    import anyio
    from mcp import Client, StdioServerParameters

    env = os.environ | {"DIFFPROOF_CACHE": "0"}
    server = StdioServerParameters(command=str(DIFFPROOF), args=["mcp"], cwd=bench.clone, env=env)

    async def calls():
        async with Client(server) as client:
            for size, changes in bench.changes.items():
                timings = []
                for pair in changes:
                    inputs.stage(bench.clone, *pair)
                    for _ in range(RUNS):
                        started = time.perf_counter()
                        result = await client.call_tool("review_changes", {"staged": True})
                        timings.append(Timing(time.perf_counter() - started))
                        assert not result.is_error, result
                row(f"MCP `review_changes`, {size}", middle(timings))

    anyio.run(calls)


def project(bench):
    inputs.git(bench.clone, "checkout", "-q", "--force", "--detach", "origin/HEAD")
    for command in ("health", "status", "memory list"):
        job = partial(once, [DIFFPROOF, *command.split()], bench.clone, {"DIFFPROOF_CACHE": "0"})
        row(f"`{command}`", *alternately([job], RUNS))


# A child's peak memory is never below ours, so those that import much come last.
BENCHMARKS = {"hook": hook, "action": action, "project": project, "api": api, "mcp": mcp}
