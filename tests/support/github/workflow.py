"""Events made from GitHub's example payloads, and a runner that gives them to the Action."""

import base64
import copy
import json
from dataclasses import dataclass

from support.github.description import load
from support.github.repos import user
from support.github.server import WORKFLOW_WRITES
from support.repos import Repo, diffproof


@dataclass(frozen=True)
class Event:
    name: str
    payload: dict
    pull: object
    ref: str  # What a default checkout takes.


@dataclass(frozen=True)
class Run:
    exit: int
    log: str
    outputs: dict
    summary: str
    checkout: Repo


def pull_event(pull, action="opened", **more):
    pull.merge_commit()
    fields = {"number": pull.number, "pull_request": pull.json(), **more}
    return _event("pull_request", action, pull, f"refs/pull/{pull.number}/merge", fields)


def comment_event(pull, author, body, thread=None):
    posted = pull.comment(author, body, thread)
    fields = {"comment": {"id": posted.id, "body": body, "user": user(author)}}
    if thread:
        pull.merge_commit()
        name, ref = "pull_request_review_comment", f"refs/pull/{pull.number}/merge"
        return _event(name, "created", pull, ref, fields | {"pull_request": pull.json()})
    issue = {"number": pull.number, "state": pull.state, "pull_request": {"html_url": pull.url}}
    return _event("issue_comment", "created", pull, "refs/heads/main", fields | {"issue": issue})


def merge_group_event(pull):
    ref = f"refs/heads/gh-readonly-queue/main/pr-{pull.number}-{pull.base}"
    group = {"base_sha": pull.base, "head_sha": pull.merge_commit(ref), "head_ref": ref}
    return _event("merge_group", "checks_requested", pull, ref, {"merge_group": group})


def example(name, action):
    return copy.deepcopy(next(e for e in load("payloads.json")[name] if e["action"] == action))


def run_action(event, *args, writes=WORKFLOW_WRITES, env=None, files=None, **inputs):
    """`diffproof action` on a new machine, after a default checkout. `files` are added to that."""
    repo = event.pull.repo
    github = repo.github
    folder = github.folder / f"runner-{next(github.ids)}"
    from_fork = event.pull.fork and event.name.startswith("pull_request")
    token = github.workflow_token(() if from_fork else writes)
    checkout = _check_out(repo, event.ref, folder / "work", token)
    checkout.write(files or {})
    (folder / "event.json").write_text(json.dumps(event.payload))
    written = {"GITHUB_OUTPUT": folder / "output", "GITHUB_STEP_SUMMARY": folder / "summary"}
    for file in written.values():
        file.touch()
    variables = written | {
        "GITHUB_ACTIONS": "true",
        "GITHUB_API_URL": github.api,
        "GITHUB_SERVER_URL": github.url,
        "GITHUB_EVENT_NAME": event.name,
        "GITHUB_EVENT_PATH": folder / "event.json",
        "GITHUB_REPOSITORY": repo.name,
        "GITHUB_WORKFLOW_REF": f"{repo.name}/.github/workflows/review.yml@{event.ref}",
        "GITHUB_WORKSPACE": checkout.root,
        "RUNNER_TEMP": folder,
        "XDG_CACHE_HOME": folder / "cache",
        "XDG_DATA_HOME": folder / "data",
        "INPUT_GITHUB_TOKEN": token,
    }
    variables |= {f"INPUT_{name.upper()}": value for name, value in inputs.items()} | (env or {})
    done = diffproof(
        "action", *args, cwd=checkout.root, env={k: str(v) for k, v in variables.items()}
    )
    assert "Traceback" not in done.stderr, done.stderr
    outputs = dict(line.split("=", 1) for line in (folder / "output").read_text().splitlines())
    summary = (folder / "summary").read_text()
    return Run(done.returncode, done.stdout + done.stderr, outputs, summary, checkout)


def _check_out(repo, ref, folder, token):
    """As actions/checkout does by default: one commit, and the token left in the config."""
    checkout = Repo.create(folder)
    checkout.git("remote", "add", "origin", repo.url)
    checkout.git("fetch", "-q", "--depth=1", f"file://{repo.bare.root}", ref)
    checkout.git("checkout", "-q", "--detach", "FETCH_HEAD")
    basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    checkout.git("config", f"http.{repo.github.url}/.extraheader", f"AUTHORIZATION: basic {basic}")
    return checkout


def _event(name, action, pull, ref, fields):
    fields = fields | {"action": action, "repository": {"full_name": pull.repo.name}}
    # The examples have no `edited` pull request.
    payload = _merged(example(name, "opened" if action == "edited" else action), fields)
    return Event(name, payload, pull, ref)


def _merged(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}
