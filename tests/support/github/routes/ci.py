"""Workflow runs, their jobs and their logs. A job is a function of the commit's files."""

from dataclasses import dataclass, field

from support.github.routes.workflow_runs import dispatched
from support.github.routing import Refusal, Reply, found, route

REPO = "/repos/{owner}/{repo}"
CONCLUSIONS = ("success", "skipped", "cancelled", "action_required")


@dataclass
class Job:
    """`work(read)` returns None to pass, one of CONCLUSIONS, or the output of a failure."""

    work: object = lambda read: None
    command: str = "make check"
    late: int = 0  # Looks at the commit's runs before it appears,
    slow: int = 0  # and then before it ends.
    starts: object = lambda commit: True


@dataclass
class Run:
    id: int
    name: str
    job: Job
    commit: str
    branch: str
    event: str
    attempt: int = 0
    looks: int = 0
    log: str = ""
    check: dict = field(default_factory=dict)


class Actions:
    def __init__(self, repo):
        self.repo = repo
        self.jobs = {}  # Each is a workflow of its own, which runs on every push.
        self.deployments = {}  # By the name of the workflow's file, or "release".
        self.runs = []
        self.looks = {}

    def start(self, name, job, commit, branch, event, id_=None):
        run = Run(id_ or next(self.repo.github.ids), name, job, commit, branch, event)
        self.runs.append(run)
        self.attempt(run)

    def attempt(self, run):
        run.attempt, run.looks = run.attempt + 1, 0
        run.check = {"id": next(self.repo.github.ids), "name": run.name, "head_sha": run.commit}
        run.check |= {"status": "in_progress", "conclusion": None, "output": {}, "annotations": []}
        run.check["check_suite"] = {"id": run.id + 1_000_000}
        self.repo.check_runs.append(run.check)

    def look(self, commit=None):
        """Time passes only when someone looks, so no test depends on the clock."""
        git = self.repo.bare.git
        for order in dispatched(self.repo.github):
            if order.id not in {run.id for run in self.runs}:
                name, ref = order.workflow.rpartition("/")[2], order.body["ref"]
                job = self.deployments[name]
                self.start(name, job, git("rev-parse", ref), ref, "workflow_dispatch", order.id)
        self.looks[commit] = looks = self.looks.get(commit, 0) + 1
        begun = {run.name for run in self.runs if run.commit == commit}
        for name, job in self.jobs.items():
            if commit and name not in begun and looks > job.late and job.starts(commit):
                tips = git("branch", "--points-at", commit, "--format=%(refname:short)").split()
                self.start(name, job, commit, "main" if "main" in tips else tips[0], "push")
        for run in self.runs:
            run.looks += 1
            if run.check["status"] != "completed" and run.looks > run.job.slow:
                self._end(run)

    def _end(self, run):
        git = self.repo.bare.git
        result = run.job.work(lambda path: git("show", f"{run.commit}:{path}", check=False))
        conclusion = result if result in CONCLUSIONS else "failure" if result else "success"
        run.check |= {"status": "completed", "conclusion": conclusion}
        lines = ["Current runner version: '2.330.0'", f"##[group]Run {run.job.command}"]
        lines += [run.job.command, "shell: /usr/bin/bash -e {0}", "##[endgroup]"]
        lines += [*(result or "").splitlines(), "##[error]Process completed with exit code 1."]
        lines += ["Post job cleanup."]
        run.log = "\ufeff" + "".join(f"2027-01-02T10:00:00.1234567Z {line}\n" for line in lines)

    def json(self, run):
        return {
            "id": run.id,
            "name": run.name,
            "workflow_id": workflow_id(run.name),
            "check_suite_id": run.check["check_suite"]["id"],
            "event": run.event,
            "head_sha": run.commit,
            "head_branch": run.branch,
            "run_attempt": run.attempt,
            "status": run.check["status"],
            "conclusion": run.check["conclusion"],
            "html_url": f"{self.repo.url}/actions/runs/{run.id}",
        }


def actions(repo):
    return repo.github.state.setdefault(f"actions of {repo.name}", Actions(repo))


def workflow_id(name):
    return sum(name.encode())


def _run(call):
    runs = {run.id: run for run in actions(call.repo).runs}
    return found(runs.get(int(call.params["run_id"])))


@route(f"GET {REPO}/actions/runs")
def list_runs(call):
    ci, commit = actions(call.repo), call.query["head_sha"]
    ci.look(commit)
    return call.page([ci.json(r) for r in reversed(ci.runs) if r.commit == commit], "workflow_runs")


@route(f"GET {REPO}/actions/runs/{{run_id}}")
def get_run(call):
    actions(call.repo).look()
    return actions(call.repo).json(_run(call))


@route(f"GET {REPO}/actions/runs/{{run_id}}/jobs")
def list_jobs(call):
    check = _run(call).check
    return call.page([{key: check[key] for key in ("id", "name", "status", "conclusion")}], "jobs")


@route(f"POST {REPO}/actions/runs/{{run_id}}/rerun-failed-jobs", needs="actions")
def rerun(call):
    if _run(call).check["status"] != "completed":
        raise Refusal(403, "This workflow is already running")
    actions(call.repo).attempt(_run(call))
    return Reply({}, 201)


@route(f"GET {REPO}/actions/jobs/{{job_id}}/logs")
def redirect_to_log(call):
    runs = {run.check["id"]: run for run in actions(call.repo).runs}
    run = found(runs.get(int(call.params["job_id"])))
    call.github.state[f"log {run.check['id']}"] = run.log
    return Reply(None, 302, {"Location": f"{call.github.url}/_logs/{run.check['id']}"})


@route("GET /_logs/{job}", rest=False)
def read_log(call):
    log = call.github.state[f"log {call.params['job']}"]
    return Reply(log.encode(), headers={"Content-Type": "text/plain"})


@route(f"GET {REPO}/actions/workflows")
def list_workflows(call):
    paths = call.repo.bare.git("ls-tree", "--name-only", "main", ".github/workflows/").split()
    ids = [workflow_id(path.rpartition("/")[2]) for path in paths]
    listed = [{"id": i, "path": p, "state": "active"} for i, p in zip(ids, paths, strict=True)]
    return call.page(listed, "workflows")


@route(f"GET {REPO}/commits/{{ref}}/status")
def combined_status(call):
    latest = {s["context"]: s for s in call.repo.statuses if s["sha"] == call.params["ref"]}
    listed = [{"context": name, "state": status["state"]} for name, status in latest.items()]
    return call.page(listed, "statuses")
