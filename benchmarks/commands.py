"""The command line, beside pre-commit and PR-Agent."""

from functools import partial

import inputs
from timing import BIN, once, over, row

from support.model_server import ModelServer

ONLY_RUFF = f"""\
repos:
- repo: local
  hooks:
  - {{id: ruff, name: ruff, entry: {BIN}/ruff check --isolated, language: system, types: [python]}}
"""
PR_AGENT_ANSWER = (
    "```yaml\nreview:\n  key_issues_to_review: []\n  security_concerns: |\n    No\n```"
)
STAGED = [BIN / "diffproof", "review", "--staged", "--no-cache"]


def quick(bench):
    config = bench.folder / "only-ruff.yaml"
    config.write_text(ONLY_RUFF)
    jobs = [
        partial(once, [*STAGED, "--quick"], bench.clone),
        partial(once, [BIN / "pre-commit", "run", "--config", config], bench.clone),
    ]
    for size, changes in bench.changes.items():
        ours, theirs = over(bench, changes, jobs, bench.runs)
        row(f"`review --staged --quick`, {size}", ours, "pre-commit", theirs)


def with_model(bench):
    def answer(request):
        return {"summary": "Fine.", "findings": []} if request.schema else PR_AGENT_ANSWER

    with ModelServer(answer) as server:
        model = ["--model", "openai:gpt-4o", "--base-url", server.url, "--budget", "100"]
        jobs = [partial(once, [*STAGED, *model], bench.clone)]
        if bench.pr_agent:
            jobs.append(partial(_pr_agent, bench, server))
        for size, changes in bench.changes.items():
            ours, *theirs = over(bench, changes[:3], jobs, 3)
            row(f"`review` with an instant model, {size}", ours, "PR-Agent", *theirs)


def _pr_agent(bench, server):
    patch, asked = bench.folder / "change.diff", len(server.requests)
    inputs.git(bench.clone, "diff", "--cached", f"--output={patch}")
    env = {"OPENAI__API_BASE": server.url, "OPENAI__KEY": "none", "CONFIG__MODEL": "gpt-4o"}
    env |= {
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "HTTPS_PROXY": server.url,
        "NO_PROXY": "127.0.0.1",
    }
    timing = once([bench.pr_agent, "--diff-file", patch, "review"], bench.clone, env)
    if len(server.requests) == asked:
        raise SystemExit("PR-Agent never called the model.")
    return timing


BENCHMARKS = {"quick": quick, "model": with_model}
