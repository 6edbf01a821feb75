"""Plays Actions for the shipped runner workflow: its jobs, their permissions and their artifacts.

Each job gets a new machine and the real command. Steps that install something are passed over.
"""

import os
import shlex
import subprocess
from contextlib import closing
from pathlib import Path

import yaml
from sqlalchemy import update

from diffproof.store.access import Store
from diffproof.store.delegations import D, delegations
from diffproof.store.jobs import J
from support.github.routes.apps import app_of
from support.github.routes.workflow_runs import dispatched
from support.repos import DIFFPROOF
from support.serving import until

ROOT = Path(__file__).parents[2]
WORKFLOW = ROOT / "examples/runner/diffproof-runner.yml"
JOBS = yaml.safe_load(WORKFLOW.read_text())["jobs"]


def add_runner(repo, private=True):
    """The owner's runner, in the same installation as `repo`."""
    github, app = repo.github, app_of(repo.github)
    files = {f".github/workflows/{WORKFLOW.name}": WORKFLOW.read_text()}
    runner = github.create_repo(f"{repo.name.split('/')[0]}/diffproof-runner", files, private)
    next(names for names in app.installations.values() if repo.name in names).add(runner.name)
    app.writes |= {"actions"}
    return runner


def started(github, count=1):
    """The newest run, once there have been `count`."""
    until(lambda: len(dispatched(github)) >= count)
    return dispatched(github)[-1]


def let_minutes_pass(site, minutes):
    """For the jobs that wait for a runner."""
    with closing(Store(site.variables["DATABASE_URL"])) as store, store.writing() as db:
        db.execute(update(delegations).values(expires=D.expires - minutes * 60))
        db.execute(update(J.due.table).values(due=J.due - minutes * 60))


class Machines:
    """`programs` are folders that are put first on PATH."""

    def __init__(self, run, server_url, programs=()):
        self.run, self.log = run, ""
        self.folder = run.repo.github.folder / f"run-{run.id}"
        self.path = os.pathsep.join(map(str, [*programs, Path(DIFFPROOF).parent, os.defpath]))
        self.values = {
            "${{ vars.DIFFPROOF_SERVER_URL }}": server_url,
            "${{ secrets.DIFFPROOF_RUNNER_KEY }}": os.urandom(32).hex(),
        }

    def all(self):
        """Whether each job that ran passed."""
        fetched = self.job("fetch")
        return [fetched, *([self.job("work")] if fetched else []), self.job("report")]

    def job(self, name, **more):
        run, github, home = self.run, self.run.repo.github, self.folder / name
        home.mkdir(parents=True, exist_ok=True)
        writes = {kind for kind, level in JOBS[name]["permissions"].items() if level == "write"}
        values = self.values | {"${{ github.token }}": github.workflow_token(writes)}
        env = {
            "HOME": str(home),
            "PATH": self.path,
            "GITHUB_API_URL": github.api,
            "GITHUB_REPOSITORY": run.repo.name,
            "GITHUB_RUN_ID": str(run.id),
            **(run.identity_variables() if "id-token" in writes else {}),
        }
        for step in JOBS[name]["steps"]:
            if "uses" in step:
                self._move(home, "upload" in step["uses"], **step["with"])
            elif step["run"].startswith("diffproof "):
                words = [w for w in shlex.split(step["run"]) if not w.startswith(("--inst", "2>"))]
                given = env | {key: values[value] for key, value in step["env"].items()} | more
                done = subprocess.run(
                    words, cwd=home, env=given, capture_output=True, text=True, check=False
                )
                self.log += done.stdout + done.stderr
                assert "Traceback" not in done.stderr, done.stderr
                if done.returncode:
                    return False
        return True

    def shown(self):
        """The log without the lines that Actions takes for itself."""
        return [line for line in self.log.splitlines() if not line.startswith("::add-mask::")]

    def _move(self, home, up, name, path, **_):
        place, artifacts = home / path, self.run.artifacts
        if up:
            files = place.iterdir() if place.is_dir() else [place]
            artifacts[next(self.run.repo.github.ids)] = (
                name,
                {f.name: f.read_bytes() for f in files},
            )
        else:
            place.mkdir(exist_ok=True)
            for file, data in dict(artifacts.values()).get(name, {}).items():
                (place / file).write_bytes(data)
