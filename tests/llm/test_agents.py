"""The bridge to agent programs, against stand-in scripts on a PATH that holds nothing else."""

import json
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from diffproof.core.errors import ModelError
from diffproof.llm import agents
from diffproof.llm.probe import probe
from support.pools import GOOD, READ, ask, settings_for


@pytest.fixture
def install(tmp_path):
    """Gives the variables to run with. The script notes what it saw in `seen`."""

    def write(program, output, then=""):
        script = tmp_path / program
        script.write_text(f"""#!{sys.executable}
import json, os, sys, time
seen = dict(argv=sys.argv[1:], env=dict(os.environ), stdin=sys.stdin.read(), files=os.listdir())
seen |= dict(cwd=os.getcwd(), policy=open("../deny.toml").read())
json.dump(seen, open({str(tmp_path / "seen")!r}, "w"))
print({json.dumps(output)!r})
{then}
""")
        script.chmod(0o755)
        return {"PATH": str(tmp_path), "GITHUB_TOKEN": "ours", "ANTHROPIC_API_KEY": "metered"}

    return write


def test_claude_runs_without_tools_or_keys_in_an_empty_folder(pool, install, tmp_path):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 20, "output_tokens": 3}
    keys = install("claude", {"result": json.dumps(GOOD), "usage": usage})
    models = pool(None, "claude-cli:opus", keys=keys)

    assert ask(models, "the diff", tools=(READ,)) == GOOD

    seen = json.loads((tmp_path / "seen").read_text())
    assert seen["argv"][seen["argv"].index("--tools") + 1] == ""
    assert {"--strict-mcp-config", "--model=opus"} <= set(seen["argv"])
    assert "the diff" in seen["stdin"]
    assert seen["files"] == []
    assert not Path(seen["cwd"]).exists()
    assert not {"GITHUB_TOKEN", "ANTHROPIC_API_KEY"} & set(seen["env"])
    assert seen["env"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"
    assert (models.info("finder").tools, models.usage().input_tokens) == (False, 25)


def test_gemini_is_denied_every_tool_and_reads_no_file_by_name(pool, install, tmp_path):
    keys = install("gemini", {"response": json.dumps({"quote": "\\@cache"})})

    assert ask(pool(None, "gemini-cli", keys=keys), "@cache") == {"quote": "@cache"}

    seen = json.loads((tmp_path / "seen").read_text())
    assert seen["argv"][-2:] == ["--admin-policy", "../deny.toml"]
    assert 'toolName = "*"\ndecision = "deny"' in seen["policy"]
    assert "\\@cache" in seen["stdin"]


def test_gemini_does_not_run_where_it_would_ignore_our_policy(pool, install, tmp_path, monkeypatch):
    (tmp_path / "company.toml").touch()
    gemini = replace(agents.AGENTS["gemini-cli"], overriding_policies=(str(tmp_path),))
    monkeypatch.setitem(agents.AGENTS, "gemini-cli", gemini)
    with pytest.raises(ModelError, match="with its tools off"):
        ask(pool(None, "gemini-cli", keys=install("gemini", {"response": "{}"})))
    assert not (tmp_path / "seen").exists()


@pytest.mark.parametrize(
    ("output", "then", "timeout", "message"),
    [
        ({"result": "Not logged in", "is_error": True}, "", 60, "Not logged in.*signed in"),
        ("unknown option", "sys.exit(2)", 60, "unknown option"),
        ({}, "time.sleep(60)", 0.2, "did not finish.*model_timeout"),
    ],
)
def test_a_program_that_fails(pool, install, output, then, timeout, message):
    with pytest.raises(ModelError, match=message):
        ask(pool(None, "claude-cli", keys=install("claude", output, then), model_timeout=timeout))


def test_a_probe_finds_the_program_without_running_it(install, tmp_path):
    chosen = settings_for(None, "claude-cli", fallback_models=["gemini-cli"])
    assert [found.reachable for found in probe(chosen, install("claude", {}))] == [True, False]
    assert not (tmp_path / "seen").exists()
