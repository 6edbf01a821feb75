"""Time each page of the dashboard among 100,000 reviews, and a 5,000-line review in Chromium.

    python benchmarks/dashboard_speed.py [--size N]

It needs the dev extra and `chromium`. Exits 1 if a median misses its goal.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import httpx2
from memory_speed import PROJECTS, fill_notes, fill_reviews

from diffproof.store import repositories
from diffproof.store.access import Store

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.browsing import chromium, dashboard
from support.github import GitHub
from support.repos import Repo
from support.serving import until

PAGE_GOAL, LARGE_GOAL = 100, 1000
NOTES = 10_000
# After the load event, the second frame begins once the first is on the screen.
PAINTED = """new Promise(done => requestAnimationFrame(() =>
    requestAnimationFrame(() => done(performance.now()))))"""


def module(lines, broken_every):
    """Functions of five lines. Some of them use a name that is not defined."""
    return "".join(
        f'def handle_{n}(request, limit={n}):\n    """Answer request {n}."""\n'
        f'    return [item["name"] for item in request.items[: {name}] if item]\n\n\n'
        for n in range(lines // 5)
        for name in ["limit" if n % broken_every else "missing"]
    )


def review(home, name, files):
    repo = Repo.create(home / name)
    repo.write(files)
    assert repo.review("--quick")["findings"]


def answer_times(client, path):
    def once():
        started = time.perf_counter()
        client.get(path).raise_for_status()
        return 1000 * (time.perf_counter() - started)

    return [once() for _ in range(22)][1:]


def open_times(page, url):
    def once():
        page.goto("about:blank")
        page.goto(url)
        painted = page.evaluate(PAINTED)
        assert page.locator(".file > .code .line").count() == 5000
        page.wait_for_load_state("networkidle")
        return painted

    return [once() for _ in range(7)]


def report(name, times, goal):
    median = statistics.median(times)
    print(f"{name:44}{median:8.1f}{max(times):9.1f}{goal:6}", flush=True)
    return median > goal


def finished_eval(client):
    diff = "--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+a\n"
    cases = [{"id": str(n), "defects": [], "diff": diff, "files": {"b": ""}} for n in range(10)]
    csrf = {"X-CSRF-Token": client.get("/api/v1/me").json()["csrf"]}
    run = client.post("/api/v1/evals", json={"cases": cases}, headers=csrf).json()["id"]
    until(lambda: client.get(f"/api/v1/evals/{run}").json()["run"])
    return run


def main(home, size):
    with closing(Store()) as store, store.writing() as db:
        for project in PROJECTS:
            repositories.register(db, project)
        fill_notes(db, NOTES)
        old = fill_reviews(db, size)
    review(home, "small", {"a.py": module(200, 10)})
    review(home, "one", {"a.py": module(5000, 20)})
    review(home, "many", {f"m{n}.py": module(100, 20) for n in range(50)})
    with (
        GitHub(home) as github,
        dashboard(home, github.api, "--no-open") as link,
        httpx2.Client(base_url=link.partition("/?")[0], trust_env=False, timeout=60) as client,
    ):
        client.get(link)
        many, one, small = (row["id"] for row in client.get("/api/v1/reviews?size=3").json())
        key, run = PROJECTS[0].key, finished_eval(client)
        pages = {
            "overview": "/",
            "overview, 90 days": "/?days=90",
            "history": "/reviews",
            "history, a late page": f"/reviews?before={old}",
            "history, nothing matches": "/reviews?status=needs_human",
            "a review of 200 lines": f"/reviews/{small}",
            "a review of 5,000 lines": f"/reviews/{one}",
            "cost, 90 days": "/cost?days=90",
            f"memory, {NOTES:,} notes": f"/memory?repository={key}",
            "memory, a search": f"/memory?repository={key}&q=abc+def",
            "an eval run": f"/evals/{run}",
            "a comparison": f"/evals/compare?before={run}&after={run}",
        }
        plain = ("console", "approvals", "cost", "index", "evals", "settings", "guide")
        pages |= {name: f"/{name}" for name in plain}
        print(f"{'milliseconds':44}{'median':>8}{'slowest':>9}{'goal':>6}")
        missed = [report(name, answer_times(client, p), PAGE_GOAL) for name, p in pages.items()]
        with chromium() as browser:
            page = browser.new_page()
            page.goto(link)
            for name, review_id in (("1 file", one), ("50 files", many)):
                times = open_times(page, str(client.base_url.join(f"/reviews/{review_id}")))
                missed.append(report(f"Chromium paints 5,000 lines in {name}", times, LARGE_GOAL))
    return int(any(missed))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as folder:
        for variable in [name for name in os.environ if name.startswith(("XDG_", "DIFFPROOF_"))]:
            del os.environ[variable]
        os.environ["HOME"] = folder
        sys.exit(main(Path(folder), parser.parse_args().size))
