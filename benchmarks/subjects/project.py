"""Commands that read a whole repository."""

import json
import os
import time
from collections import Counter
from functools import partial
from pathlib import PurePath

import inputs

from support.embeddings import downloaded
from support.serving import diff_of


def _projects(bench):
    """By lines of Python: the folder that is nearest a tenth of the repository, and the whole."""
    lines = Counter()
    for found in bench.clone.git("grep", "-c", "", "--", "*.py").splitlines():
        path, _, count = found.rpartition(":")
        lines.update(dict.fromkeys(PurePath(path).parents, int(count)))
    whole = lines.pop(PurePath())
    folder = min(lines, key=lambda one: abs(lines[one] - whole / 10))
    part = inputs.copy(bench.clone.root, bench.folder / "part")
    part.git("rm", "-qr", "--", ".", f":!{folder}")
    part.commit({})
    return {lines[folder]: part, whole: bench.clone}


def _across(bench, name, projects, job):
    bench.sizes(name, "lines", projects, lambda size: job(repo=projects[size]))


def project(bench):
    os.environ["DIFFPROOF_CACHE"] = "0"
    projects = _projects(bench)
    for command in ("health", "audit"):
        job = partial(bench.run, command, says=r"Checked +[1-9]", codes=(0, 1))
        _across(bench, f"`{command}`", projects, job)
    bench.single("config", says="budget_usd")
    bench.single("init", "--local", says=r"\.diffproof\.toml|in place already")


def index(bench, model="none"):
    def first(repo):
        bench.run("index", "--clear", says="", repo=repo)
        return bench.run("index", says=r"[1-9][\d,]* passages", repo=repo)

    def again(repo):
        repo.write({"added.py": f"def added():\n    return {time.time_ns()}\n"})
        return bench.run("index", says=r"\b1 file", repo=repo)

    os.environ["DIFFPROOF_EMBEDDING_MODEL"] = model
    projects, by = _projects(bench), "by words" if model == "none" else "with embeddings"
    _across(bench, f"`index` {by}, the first time", projects, first)
    _across(bench, f"`index` {by}, after one changed file", projects, again)
    search = partial(bench.run, "index", "--search", "retry a failed request", says=r"\.py:\d")
    _across(bench, f"`index --search` {by}", projects, search)


def embeddings(bench):
    downloaded()
    index(bench, "local")


def evals(bench):
    def run(count):
        file, defect = bench.folder / "cases.jsonl", {"path": "fault.py", "start": 2, "end": 2}
        case = {"defects": [defect], "diff": diff_of("fault.py", inputs.FAULT["fault.py"])}
        file.write_text("\n".join(json.dumps(case | {"id": str(n)}) for n in range(count)))
        return bench.run("eval", "run", file, "--quick", "--no-cache", says=r"Recall +100")

    def mine(commits):
        return bench.run("eval", "mine", "--commits", str(commits), says='"head"')

    bench.sizes("`eval run --quick`", "cases", (2, 20), run)
    bench.sizes("`eval mine`", "commits", (20, 200), mine)
