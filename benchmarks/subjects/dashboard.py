"""Each page of the dashboard as its history grows, and large reviews in Chromium."""

import os
import subprocess
from contextlib import closing, contextmanager

import httpx2
from made_up import PROJECTS, VOCABULARY, fill_notes, fill_reviews
from timing import middle, served

from diffproof.store.access import Store
from support.browsing import chromium
from support.github import GitHub
from support.repos import DIFFPROOF, Repo
from support.serving import diff_of, stop, until

PLAIN = ("reviews", "console", "approvals", "index", "evals", "settings", "guide")
# After the load event, the second frame begins once the first is on the screen.
PAINTED = """new Promise(done => requestAnimationFrame(() =>
    requestAnimationFrame(() => done(performance.now()))))"""


def dashboard(bench):
    rows = {}
    for size in (10_000, 100_000):
        os.environ["XDG_DATA_HOME"] = str(bench.folder / f"data-{size}")
        with closing(Store()) as store:
            fill_notes(store, PROJECTS[0], size // 10)
            old = fill_reviews(store, size)
        with _running(bench) as (process, client, _):
            for name, path in _pages(client, old).items():
                rows.setdefault(name, {})[size] = _answer(process, client, path)
    for name, timings in rows.items():
        bench.row(f"Dashboard: {name}", "reviews", timings)
    _large_reviews(bench)


@contextmanager
def _running(bench):
    argv = [DIFFPROOF, "dashboard", "--no-open"]
    with GitHub(bench.folder) as github:
        env = os.environ | {"GITHUB_API_URL": github.api}
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(argv, cwd=bench.folder, env=env, **streams)
        try:
            link = process.stdout.readline().decode().strip()
            assert link, "The dashboard did not start."
            root = link.partition("/?")[0]
            with httpx2.Client(base_url=root, trust_env=False, timeout=60) as client:
                client.get(link)
                yield process, client, link
        finally:
            stop(process)


def _answer(process, client, path):
    return middle([served(process, lambda: client.get(path).is_success) for _ in range(11)])


def _pages(client, old):
    cases = [{"id": str(n), "defects": [], "diff": diff_of("a.txt", "a\n")} for n in range(10)]
    csrf = {"X-CSRF-Token": client.get("/api/v1/me").json()["csrf"]}
    run = client.post("/api/v1/evals", json={"cases": cases}, headers=csrf).json()["id"]
    until(lambda: client.get(f"/api/v1/evals/{run}").json()["run"])
    return {
        "overview of 90 days": "/?days=90",
        "a late page of history": f"/reviews?before={old}",
        "a filter that matches nothing": "/reviews?status=needs_human",
        "cost of 90 days": "/cost?days=90",
        "memory": f"/memory?repository={PROJECTS[0].key}",
        "a search of memory": f"/memory?repository={PROJECTS[0].key}&q={VOCABULARY[0]}",
        "an eval run": f"/evals/{run}",
        "a comparison": f"/evals/compare?before={run}&after={run}",
    } | {name: f"/{name}" for name in PLAIN}


def _module(lines):
    """Functions of five lines. One in twenty uses a name that is not defined."""
    return "".join(
        f'def handle_{n}(request, limit={n}):\n    """Answer request {n}."""\n'
        f'    return [item["name"] for item in request.items[: {name}] if item]\n\n\n'
        for n in range(lines // 5)
        for name in ["limit" if n % 20 else "missing"]
    )


def _large_reviews(bench):
    sizes = [(20, 1), (500, 1), (5000, 1), (500, 5), (5000, 50)]
    for lines, files in sizes:
        repo = Repo.create(bench.folder / f"{lines}-in-{files}")
        repo.write({f"m{n}.py": _module(lines // files) for n in range(files)})
        assert repo.review("--quick")["findings"]

    def painted(paths, lines):
        page.goto("about:blank")
        timing = served(process, lambda: page.goto(str(client.base_url.join(paths[lines]))).ok)
        seconds = page.evaluate(PAINTED) / 1000
        assert page.locator(".file > .code .line").count() == lines
        page.wait_for_load_state("networkidle")
        return timing._replace(seconds=seconds)

    with _running(bench) as (process, client, link), chromium() as browser:
        rows = client.get(f"/api/v1/reviews?size={len(sizes)}").json()[::-1]
        pages = [(size[0], f"/reviews/{row['id']}") for size, row in zip(sizes, rows, strict=True)]
        one, many = dict(pages[:3]), dict(pages[3:])
        timings = {lines: _answer(process, client, path) for lines, path in one.items()}
        bench.row("Dashboard: a review", "lines", timings)
        page = browser.new_page()
        page.goto(link)
        for name, paths in {"one file": one, "files of 100 lines": many}.items():
            timings = {n: middle([painted(paths, n) for _ in range(3)]) for n in paths}
            bench.row(f"Chromium shows a review of {name}", "lines", timings)
