import json

from support.model_server import ModelServer


def states(done, name):
    return [check["state"] for check in json.loads(done.stdout) if check["name"] == name]


def test_no_model_is_not_a_problem(repo):
    done = repo.run("status", "--output", "json")
    assert (done.returncode, states(done, "Model")) == (0, ["missing"])
    assert "config set model" in repo.run("status").stdout


def test_a_model_is_probed_without_spending_tokens(repo):
    with ModelServer(lambda request: "") as server:
        flags = ["--output", "json", "--model", "openai:test", "--base-url", server.url]
        up = repo.run("status", *flags)
    down = repo.run("status", *flags)
    assert (up.returncode, states(up, "Model"), server.requests) == (0, ["ok"], [])
    assert (down.returncode, states(down, "Model")) == (1, ["problem"])


def test_a_missing_tool_is_listed_with_how_to_get_it(repo):
    tools = json.loads(repo.run("review", "--list-tools", "--output", "json").stdout)
    by_name = {tool["name"]: tool for tool in tools}
    assert (by_name["ty"]["state"], by_name["psalm"]["state"]) == ("built in", "missing")
    assert by_name["psalm"]["install"] in repo.run("status", "--enable-tool", "psalm").stdout
