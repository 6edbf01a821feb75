"""One change and one scripted model give the same review on every surface."""

import os

import anyio
from mcp import Client, StdioServerParameters

from support.github.fixtures import broken
from support.github.routes.apps import app_of
from support.github.workflow import pull_event, run_action
from support.model_answers import REGRESSION, SHOP, by_stage, finding, report, ruling, rulings
from support.model_server import ModelServer
from support.repos import DIFFPROOF
from support.serving import Deployment

SAME = ("status", "score", "mode", "reasons", "findings", "coverage", "gaps")
TERSE = ("id", "severity", "rule", "title", "message", "confidence")  # What MCP keeps of a finding.


async def through_mcp(folder, variables):
    server = StdioServerParameters(
        command=DIFFPROOF, args=["mcp"], cwd=folder, env=dict(os.environ) | variables
    )
    async with Client(server, read_timeout_seconds=120) as client:
        return (await client.call_tool("review_changes")).structured_content


def posted(pull):
    """The threads and the check run, without what names the repository or the commit."""
    (run,) = pull.repo.check_runs
    threads = [(thread.place, thread.body.partition("\n")[2]) for thread in pull.threads]
    text = repr([threads, run["conclusion"], run["output"]["title"], run["annotations"]])
    return text.replace(pull.repo.name, "").replace(pull.head, "")


def test_the_cli_the_action_the_server_and_mcp_agree(tmp_path, github, repo):
    change = REGRESSION | {"shop/new.py": broken("nowhere")}
    for_action, for_server = (
        github.create_repo(name, SHOP).open_pull(change) for name in ("acme/one", "acme/two")
    )
    app_of(github).install(for_server.repo)
    repo.commit(SHOP)
    repo.write(change)

    def challenge(request):
        ids = ["F1", "F2"] if "F2" in request.text else ["F1"]
        return rulings(*(ruling(id=id_) for id_ in ids))

    with ModelServer(by_stage(find=report(finding()), challenge=challenge)) as model:
        variables = {"DIFFPROOF_MODEL": "openai:test", "DIFFPROOF_BASE_URL": model.url}
        variables["DIFFPROOF_CACHE"] = "false"
        cli = repo.review(env=variables)
        mcp = anyio.run(through_mcp, repo.root, variables)
        action = run_action(pull_event(for_action), env=variables)
        with Deployment(tmp_path, github, **variables) as site:
            site.serve()
            server = site.get(f"/reviews/{site.settled(for_server)[0]['id']}")["review"]

    assert (cli["mode"], cli["status"], len(cli["findings"])) == ("verified", "failed", 2)
    assert {key: server[key] for key in SAME} == {key: cli[key] for key in SAME}
    assert [mcp[key] for key in SAME[:4]] == [cli[key] for key in SAME[:4]]
    assert [[f[key] for key in TERSE] for f in mcp["findings"]] == [
        [f[key] for key in TERSE] for f in cli["findings"]
    ]
    assert (action.outputs["status"], float(action.outputs["score"])) == ("failed", cli["score"])
    assert posted(for_action) == posted(for_server)
