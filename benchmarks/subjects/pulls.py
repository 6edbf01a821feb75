"""Pull requests on the stand-in GitHub: reviewing, the Action and shipping."""

import json
import os
from contextlib import contextmanager
from functools import partial

import inputs

from support.github import GitHub
from support.github.fixtures import SHOP
from support.github.repos import PullRequest
from support.github.routes.ci import Job, actions
from support.github.workflow import pull_event
from support.shipping import LINT, TAX, UNFORMATTED, Desk


@contextmanager
def stand_in(bench):
    with GitHub(bench.folder) as github:
        # CI on the stand-in ends as soon as it is looked at, so there is nothing to wait for.
        os.environ.update(github.env(), DIFFPROOF_CACHE="0", DIFFPROOF_SHIP_POLL="0.001")
        yield github


def _hosted(bench, github, base):
    """A new repository whose main branch is at `base`, and a user's clone of it."""
    repo = github.create_repo(f"acme/project-{len(github.repos)}", {})
    inputs.borrow(repo.bare, bench.clone, base)
    clone = inputs.copy(repo.bare.root, bench.folder / repo.name)
    clone.git("remote", "set-url", "origin", f"{repo.url}.git")
    actions(repo).jobs["lint"] = LINT
    return repo, clone


def _proposed(bench, github, change, more):
    """The change as a pull request, and a clone that is on its branch."""
    head = inputs.commit(bench.clone, change, more)
    repo, clone = _hosted(bench, github, change[0])
    for ref in ("refs/heads/topic", "refs/pull/1/head"):
        repo.bare.git("update-ref", ref, head)
    clone.git("update-ref", "refs/remotes/origin/topic", head)
    clone.git("switch", "-q", "topic")
    return repo.open_issue(PullRequest, branch="topic"), clone


def pull(bench):
    def post(change):
        request, clone = _proposed(bench, github, change, inputs.FAULT)
        timing = bench.run("review", "--pr", "1", "--post", says="", codes=[1], repo=clone)
        assert request.comments and any(inputs.FOUND in one.body for one in request.threads)
        return timing

    with stand_in(bench) as github:
        bench.each_change("`review --pr --post`", post)
        clones = {n: _proposed(bench, github, c[0], {})[1] for n, c in bench.changes.items()}
        for command, says in {
            "team reviewers": "CODEOWNERS|changed",
            "team label": "size/",
            "status": "#1",
        }.items():
            run = partial(bench.run, *command.split(), says=says)
            timings = {size: bench.repeated(run, repo=clone) for size, clone in clones.items()}
            bench.row(f"`{command}`", "lines", timings)


def action(bench):
    def run(flags, change):
        request, clone = _proposed(bench, github, change, inputs.FAULT)
        event = bench.folder / "event.json"
        event.write_text(json.dumps(pull_event(request).payload))
        env = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": event}
        env |= {"GITHUB_REPOSITORY": request.repo.name, "GITHUB_SERVER_URL": github.url}
        env |= {"INPUT_GITHUB_TOKEN": github.workflow_token()}
        timing = bench.run("action", *flags, says="1 high finding", codes=[1], env=env, repo=clone)
        assert flags or (request.comments and request.threads)
        return timing

    with stand_in(bench) as github:
        bench.each_change("`action --dry-run`", partial(run, ["--dry-run"]))
        bench.each_change("`action`, posting", partial(run, []))


def ship(bench):
    def merged(change):
        repo, clone = _hosted(bench, github, change[0])
        clone.git("read-tree", "-u", "--reset", change[1])
        timing = bench.run("ship", "Make the change", "--yes", says="Merged", repo=clone)
        assert not repo.bare.git("diff", "--stat", "main", change[1])
        return timing

    def mended(command, change):
        request, clone = _proposed(bench, github, change, UNFORMATTED)
        timing = bench.run(*command.split(), says="", repo=clone)
        assert request.repo.bare.git("show", "topic:shop/tax.py") == TAX["shop/tax.py"].strip()
        return timing

    def piped(steps):
        file = bench.folder / "pipeline.yml"
        file.write_text("steps:\n" + "".join(f"- run: echo step-{n}\n" for n in range(steps)))
        return bench.run("pipeline", file, says=f"step-{steps - 1}", repo=desk.clone)

    with stand_in(bench) as github:
        bench.each_change("`ship`, to the merge", merged)
        for command in ("fix", "heal", "watch --once"):
            bench.each_change(f"`{command}`, for a formatter's failure", partial(mended, command))
        files = SHOP | {".github/workflows/deploy.yml": "on: workflow_dispatch\n"}
        desk = Desk(github.create_repo("acme/shop", files), bench.folder / "shop")
        desk.ci.deployments["deploy.yml"] = Job()
        bench.single("deploy", "--yes", says="Deployed", repo=desk.clone)
        bench.sizes("`pipeline`", "steps", (2, 20, 200), piped)
