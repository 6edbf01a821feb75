"""Reviews at the command line, beside pre-commit and PR-Agent."""

import shutil
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import inputs
from timing import called, middle, once

from diffproof.core.change import Target
from diffproof.impact.survey import Survey
from diffproof.workspace.exclusions import Exclusions, with_skips
from diffproof.workspace.opening import open_workspace
from support import any_model
from support.model_server import ModelServer
from support.repos import DIFFPROOF

BIN = Path(DIFFPROOF).parent
ONLY_RUFF = f"""\
repos:
- repo: local
  hooks:
  - {{id: ruff, name: ruff, entry: {BIN}/ruff check --isolated, language: system, types: [python]}}
"""
PR_AGENT_ANSWER = (
    "```yaml\nreview:\n  key_issues_to_review: []\n  security_concerns: |\n    No\n```"
)
STAGED = ["review", "--staged", "--no-cache"]
REVIEWED = {"says": r"Reviewed [1-9]", "codes": (0, 1)}
MODES = ("verified", "fan-out", "workflow", "consensus", "debate", "agentic", "escalate")


def quick(bench):
    config = bench.folder / "only-ruff.yaml"
    config.write_text(ONLY_RUFF)
    argv = [BIN / "pre-commit", "run", "--config", config]
    peer = partial(once, argv, bench.clone.root, r"ruff\.+(Passed|Failed)", (0, 1))
    job = partial(bench.run, *STAGED, "--quick", **REVIEWED)
    turns = _in_turns(bench, [job, peer], 9, bench.given.runs)
    bench.beside("`review --staged --quick`", "pre-commit", turns)


def model(bench):
    def answer(request):
        return {"summary": "Fine.", "findings": []} if request.schema else PR_AGENT_ANSWER

    def asking(job):
        server.requests.clear()
        timing = job()
        assert server.requests, f"{job} never called the model."
        return timing

    with ModelServer(answer) as server:
        flags = ["--model", "openai:gpt-4o", "--base-url", server.url, "--budget", "100"]
        jobs = [partial(bench.run, *STAGED, *flags, **REVIEWED)]
        jobs += [partial(_pr_agent, bench, server)] if bench.given.pr_agent else []
        jobs = [partial(asking, job) for job in jobs]
        turns = _in_turns(bench, jobs, 3, min(bench.given.runs, 3))
    bench.beside("`review --staged` with an instant model", "PR-Agent" if jobs[1:] else "", turns)


def _in_turns(bench, jobs, changes, runs):
    """By size and change, the rounds of one run of each job. A first round only warms up."""

    def on(change, runs):
        inputs.stage(bench.clone, change)
        inputs.settle(bench.clone)
        return [[job() for job in jobs] for _ in range(runs + 1)][1:]

    sized = {}
    for index, (size, pairs) in enumerate(bench.changes.items()):
        its_runs = max(1, runs // 2) if index == 1 else runs  # The middling one only shows growth.
        sized[size] = [on(pair, its_runs) for pair in pairs[:changes]]
    return sized


def _pr_agent(bench, server):
    command, patch = Path(shutil.which(bench.given.pr_agent)).resolve(), bench.folder / "a.diff"
    bench.clone.git("diff", "--cached", f"--output={patch}")
    env = {"OPENAI__API_BASE": server.url, "OPENAI__KEY": "none", "CONFIG__MODEL": "gpt-4o"}
    env |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "HTTPS_PROXY": server.url}
    # It would download a tokenizer, of which its own dependency has a copy.
    copy = command.parents[1].glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers")
    env |= {"NO_PROXY": "127.0.0.1", "TIKTOKEN_CACHE_DIR": next(copy, "")}
    return once([command, "--diff-file", patch, "review"], bench.clone.root, "No security", env=env)


@contextmanager
def finding_model():
    """The variables for a model that answers at once, and finds what `any_model` plants."""
    with ModelServer(any_model.answer) as server:
        yield {"DIFFPROOF_MODEL": "openai:test", "DIFFPROOF_BASE_URL": server.url}


def modes(bench):
    """With a finding, so that the challenge, the votes and the judge have work."""
    local = bench.folder / "local.toml"

    def review(flags, change):
        inputs.stage(bench.clone, change, any_model.planted() | inputs.FAULT)
        says = r"(?s)^(?!.*Not covered).*Off by one"
        return bench.run(*STAGED, "--config", local, *flags.split(), says=says, codes=[1], env=env)

    with finding_model() as env:
        env["DIFFPROOF_TOKEN_CAP"], url = "100000000", env["DIFFPROOF_BASE_URL"]
        local.write_text(f'roles.local.model = "vllm:test"\nmodels."vllm:test".base_url = "{url}"')
        for flags in [*(f"--mode {mode}" for mode in MODES), "--mode simple --enhance"]:
            bench.each_change(f"`review {flags}`", partial(review, flags))


def impact(bench):
    """From cold, with git's time, and without that of opening the change."""

    def timed(job, change):
        target = Target(kind="range", base=change[0], head=change[1])
        with open_workspace(bench.clone.root, target) as opened:
            exclusions = Exclusions(opened, ())
            workspace = with_skips(opened, exclusions)
            paths = [file.path for file in workspace.change.files]
            return called(lambda: job(Survey(workspace, exclusions.reason), paths))

    for name, job in {
        "Impact for a quick review": lambda survey, _: (survey.analysis(), survey.altered()),
        "Impact for a prompt": lambda survey, paths: survey.impact(paths, 4000),
    }.items():
        each = {size: [timed(job, pair) for pair in pairs] for size, pairs in bench.changes.items()}
        note = f"The slowest small one: {max(each[20]).seconds:.2f} s"
        bench.row(name, "lines", {size: middle(each[size]) for size in each}, note)


def findings(bench):
    """What a user does before and after a review."""

    def add(change):
        inputs.stage(bench.clone, change, inputs.FAULT)
        bench.clone.git("reset", "-q")
        return bench.run("add", "-A", "--no-cache", says=inputs.FOUND, codes=[1])

    def apply(count):
        bench.clone.write(any_model.planted(count))
        bench.run("review", says="Off by one", codes=[1], env=env)
        timing = bench.run("apply", "--yes", says="PASSED", env=env)
        assert (bench.clone.root / any_model.PATH).read_text().count("[-1]") == count
        return timing

    with finding_model() as env:
        bench.sizes("`apply`", "suggestions", (2, 20), apply)
    bench.each_change("`add`", add)
    found = bench.clone.review("--staged")["findings"][0]["id"]
    bench.single("feedback", found, "accepted", says="accepted")
    bench.single("dismiss", found, "--reason", "Intended", says=found)
