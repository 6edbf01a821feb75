"""The official client talks to `diffproof mcp` over stdio."""

import json
import os
import subprocess
import sys

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from support.fake_secrets import noise
from support.github.fixtures import github, shop  # noqa: F401
from support.model_answers import REGRESSION, SHOP, by_stage, finding, report
from support.model_server import Answer, ModelServer
from support.repos import DIFFPROOF, Repo

pytestmark = pytest.mark.anyio
RENAMED = {"shop/prices.py": SHOP["shop/prices.py"].replace("discounted", "reduced")}
ERAS = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def project(repo):
    repo.commit(SHOP)
    return repo


def connect(cwd, *args, env=None, **options):
    variables = dict(os.environ) | (env or {})
    server = StdioServerParameters(command=DIFFPROOF, args=["mcp", *args], cwd=cwd, env=variables)
    return Client(server, read_timeout_seconds=60, **options)


def with_model(server):
    return "--mode", "simple", "--model", "openai:test", "--base-url", server.url


async def ask(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def until(condition):
    with anyio.fail_after(20):
        while not condition():
            await anyio.sleep(0.02)


@ERAS
async def test_a_review_needs_no_argument_and_reports_progress(project, mode):
    secret, steps = "ghp_" + noise(36), []
    # The server must not import a module of the repository that it runs in.
    project.write(RENAMED | {"msgspec.py": f'TOKEN = "{secret}"\nraise SystemExit\n'})

    async def progress(number, total, message):
        steps.append((number, message))

    async with connect(project.root / "shop", mode=mode) as client:
        result = await client.call_tool("review_changes", progress_callback=progress)
        staged = await ask(client, "review_changes", staged=True, base=None)
        narrowed = await ask(client, "review_changes", paths=["shop"])
    review = result.structured_content
    assert (review["status"], review["files_reviewed"]) == ("failed", 2)
    assert {"shop/cart.py:1", "msgspec.py:1"} <= {found["at"] for found in review["findings"]}
    assert secret not in result.content[0].text and "null" not in result.content[0].text
    assert steps[1:] and [number for number, _ in steps] == list(range(1, len(steps) + 1))
    assert (staged["status"], narrowed["files_reviewed"]) == ("skipped", 1)


async def test_the_tools_say_what_they_do_and_take_no_setting(project):
    async with connect(project.root) as client:
        tools = (await client.list_tools()).tools
        for setting in ("model", "base_url", "budget_usd", "post"):
            said = await refusal(client, "review_changes", **{setting: "x"})
            assert f"unknown field `{setting}`" in said and "staged" in said
        with pytest.raises(MCPError, match="Did you mean 'impact'"):
            await client.call_tool("impacts")
    assert len(tools) == 6 and all(tool.description and tool.output_schema for tool in tools)
    assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["remember"]


async def test_bad_input_is_a_tool_error_with_the_remedy(project):
    async with connect(project.root) as client:
        assert "git fetch" in await refusal(client, "review_changes", base="--nope")
        assert "Give one" in await refusal(client, "review_changes", base="main", staged=True)
        assert "`base` has a NUL" in await refusal(client, "review_changes", base="a\0b")
        assert "`paths` has a NUL" in await refusal(client, "review_changes", paths=["\0"])
        assert "--" not in await refusal(client, "review_changes", paths=["absent"])
        assert "not an open folder" in await refusal(client, "review_changes", folder="x" * 300)
        for tool, path in [("review_changes", "é" * 128), ("impact", "folder/" * 700)]:
            assert "longer than a file's" in await refusal(client, tool, paths=["a.py", path])
        assert "No file" in await refusal(client, "review_changes", paths=["x" * 255])
        assert "outside" in await refusal(client, "review_changes", paths=["../other"])
        assert "not an open folder" in await refusal(client, "review_changes", folder="..")
        assert "review_changes" in await refusal(client, "review_diff", diff=" \n")
        assert "bug" not in await refusal(client, "review_diff", diff="not a diff")
        assert "outside" in await refusal(client, "remember", text="A fact.", path="../a.py")
        assert "some text" in await refusal(client, "remember", text=" ")
        assert (await ask(client, "review_changes"))["status"] == "skipped"


async def test_a_gaps_remedy_names_no_flag(project):
    project.write(REGRESSION)
    async with connect(project.root, "--mode", "simple") as client:
        review = await ask(client, "review_changes")
    assert review["status"] == "incomplete" and "--" not in str(review["gaps"])


async def test_a_diff_is_reviewed_without_being_applied(project):
    project.write(RENAMED)
    diff = project.git("diff")
    project.git("restore", ".")
    async with connect(project.root) as client:
        review = await ask(client, "review_diff", diff=diff)
    assert review["findings"][0]["at"] == "shop/cart.py:1"
    assert not project.git("status", "--short")


async def test_impact_of_a_symbol_and_of_the_change_calls_no_model(project):
    project.write(REGRESSION)
    with ModelServer(lambda request: report()) as server:
        async with connect(project.root, *with_model(server)) as client:
            symbol = await ask(client, "impact", symbol="discounted")
            change = await ask(client, "impact")
            absent = await ask(client, "impact", symbol="zebra")
    assert {code["at"].split(":")[0] for code in symbol["code"]} == {
        "shop/prices.py",
        "shop/cart.py",
    }
    assert [(one["name"], one["uses"][0]) for one in change["changed"]] == [
        ("discounted", "shop/cart.py:5")
    ]
    assert list(absent) == ["notices"] and not server.requests


async def test_a_note_is_found_again_and_reaches_the_users_model(project):
    text = "discounted takes a percent from 0 to 100"
    project.write(REGRESSION)
    with ModelServer(by_stage(find=report(finding()))) as server:
        async with connect(project.root, *with_model(server)) as client:
            kept = await ask(
                client, "remember", text=text, type="decision", path="./shop/prices.py"
            )
            [note] = (await ask(client, "search_memory", query='percent" OR ('))["notes"]
            review = await ask(client, "review_changes")
    assert (note["id"], note["path"]) == (kept["id"], "shop/prices.py")
    assert text in server.requests[0].text and review["mode"] == "simple"
    assert any(found["rule"].startswith("model/") for found in review["findings"])


async def test_memory_can_be_turned_off(project):
    async with connect(project.root, "--no-memory") as client:
        assert "turned off" in await refusal(client, "remember", text="A fact.")


@ERAS
async def test_the_repository_comes_from_the_clients_roots(project, tmp_path, mode):
    other = Repo.create(tmp_path / "my other")
    other.write({"a.py": "x = 1\n"})
    folders = []

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=one.as_uri()) for one in folders])

    async with connect(tmp_path, mode=mode, list_roots_callback=roots) as client:
        assert "diffproof mcp FOLDER" in await refusal(client, "review_changes")
        folders.append(other.root)
        assert (await ask(client, "review_changes"))["status"] == "passed"
        folders.append(project.root)
        assert "Several" in await refusal(client, "review_changes")
        review = await ask(client, "review_changes", folder=str(project.root))
    assert review["status"] == "skipped"


async def test_a_pull_request_is_reviewed_and_nothing_is_posted(github, shop, tmp_path):  # noqa: F811
    pull = shop.open_pull({"new.py": "x = y\n"})
    async with connect(tmp_path, env=github.env()) as client:
        review = await ask(client, "review_pull_request", pull_request=pull.url)
    assert review["findings"][0]["at"] == "new.py:1"
    assert not pull.reviews and not pull.comments


@ERAS
async def test_a_cancelled_review_clears_up_and_others_go_on(project, tmp_path, mode):
    project.write(REGRESSION)
    (scratch := tmp_path / "scratch").mkdir()
    with ModelServer(lambda request: Answer(report(), delay=60)) as server:
        env = {"TMPDIR": str(scratch)}
        async with connect(project.root, *with_model(server), env=env, mode=mode) as client:
            async with anyio.create_task_group() as calls:
                calls.start_soon(client.call_tool, "review_changes")
                await until(lambda: server.requests)
                assert (await ask(client, "impact"))["changed"]
                assert list(scratch.iterdir())
                calls.cancel_scope.cancel()
            await until(lambda: not list(scratch.iterdir()))
            assert (await ask(client, "impact"))["changed"]


@pytest.mark.parametrize("ending", ["close", "terminate", "kill"])
def test_output_is_only_protocol_and_a_review_ends_with_the_server(project, tmp_path, ending):
    project.write(REGRESSION)
    (scratch := tmp_path / "scratch").mkdir()
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "review_changes"}},
    ]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with ModelServer(lambda request: Answer(report(), delay=60)) as server:
        argv, env = [DIFFPROOF, "mcp", *with_model(server)], os.environ | {"TMPDIR": str(scratch)}
        with subprocess.Popen(argv, cwd=project.root, env=env, text=True, **pipes) as child:
            child.stdin.writelines(json.dumps({"jsonrpc": "2.0"} | m) + "\n" for m in messages)
            child.stdin.flush()
            anyio.run(until, lambda: server.requests)
            if ending != "close":
                getattr(child, ending)()
            # The worker shares standard error, so this also waits for it.
            printed, logged = child.communicate(timeout=20)
    assert {json.loads(line)["jsonrpc"] for line in printed.splitlines()} == {"2.0"}
    assert not logged and not list(scratch.iterdir())


def test_without_the_extras_help_works_and_the_remedy_is_given():
    absent = ["mcp", "anyio", "numpy", "onnxruntime", "tokenizers", "huggingface_hub"]
    script = f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
    script += "from diffproof.cli.main import main; main()"

    def run(*args):
        argv = [sys.executable, "-c", script, *args]
        return subprocess.run(argv, capture_output=True, text=True, check=False)

    assert run("--help").returncode == 0
    assert "Install diffproof[mcp]" in run("mcp").stderr
