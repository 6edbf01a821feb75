import json
import subprocess
import sys

import pytest

from diffproof.core.chat import Message
from support.model_server import Answer, Call
from support.pools import GOOD, MODELS, READ, ask, converse

SECRET = "ghp_" + "Zx81Qw7Lp2" * 3 + "Vb45Nm"


@pytest.mark.parametrize("model", MODELS)
def test_a_rerun_makes_no_call_even_with_tools(serve, pool, model):
    server = serve(Call("read", {"path": "a.py"}), GOOD)
    assert converse(pool(server, model)) == GOOD

    rerun = pool(server, model, budget_usd=0, token_cap=0)

    assert converse(rerun) == GOOD
    assert len(server.requests) == 2
    assert (rerun.usage().calls, rerun.usage().cache_hits) == (0, 2)


@pytest.mark.parametrize(
    ("settings", "fields"),
    [
        ({}, {"text": "Review that."}),
        ({}, {"system": "Follow the new policy."}),
        ({}, {"schema": {"type": "object", "properties": {}}}),
        ({}, {"tools": (READ,)}),
        ({"model": "openai:other"}, {}),
        ({"roles": {"finder": {"effort": "high"}}}, {}),
        ({"cache": False}, {}),
    ],
)
def test_whatever_changes_the_question_asks_again(serve, pool, settings, fields):
    server = serve(GOOD, {"ok": False})
    ask(pool(server))
    assert ask(pool(server, **settings), **fields) == {"ok": False}


def test_two_servers_do_not_share_answers(serve, pool):
    ask(pool(serve(GOOD)))
    assert ask(pool(serve({"ok": False}))) == {"ok": False}


def test_requests_are_the_same_on_every_run(serve, pool):
    server = serve(GOOD)
    for _ in range(2):
        ask(pool(server, cache=False), tools=(READ,))
    assert server.requests[0].body == server.requests[1].body


@pytest.mark.parametrize("model", MODELS)
def test_no_secret_is_sent(serve, pool, model):
    server = serve(Call("read", {"path": SECRET}), f"Prose about {SECRET}", GOOD)
    models = pool(server, model)
    with pytest.raises(ValueError, match="Expecting value"):
        converse(models, f"TOKEN={SECRET}")
    ask(models, system=f"Use {SECRET}", messages=(Message("user", f'+token = "{SECRET}"'),))

    assert server.requests[1].tool_results == ["TOKEN=[REDACTED]"]
    assert not any(SECRET in json.dumps(request.body) for request in server.requests)


@pytest.mark.parametrize("form", ["{}", "```json\n{}\n```"])
def test_an_answer_with_a_secret_is_cached_without_it(serve, pool, home, form):
    said = {"quote": f'token = "{SECRET}"\npassword = "Tr0ub4dor&3xK9"', "line": 3}
    server = serve(form.format(json.dumps(said)))

    first, again = ask(pool(server)), ask(pool(server))

    assert first == again
    assert first["quote"].startswith('token = "[REDACTED]"\n')
    assert len(server.requests) == 1
    assert not any(SECRET.encode() in f.read_bytes() for f in home.rglob("*") if f.is_file())


def test_reasoning_that_redaction_would_alter_is_not_cached(serve, pool):
    thinking = {"type": "thinking", "thinking": SECRET, "signature": "signed"}
    server = serve(Answer(Call("read"), extra=thinking), GOOD)
    converse(pool(server, "anthropic:test"))
    converse(pool(server, "anthropic:test"), "other contents")
    assert "signed" not in json.dumps(server.requests[2].body)


def test_a_cache_hit_loads_nothing_heavy(serve, pool):
    server = serve(GOOD)
    ask(pool(server, "anthropic"))
    program = f"""
import sys, types
from support.pools import ask, open_pool
with open_pool(types.SimpleNamespace(url={server.url!r}), "anthropic") as models:
    print(models.info("finder").prompt_tokens, ask(models))
print(sorted({{"httpx2", "genai_prices", "pydantic", "sqlite3"}} & set(sys.modules)))
"""
    tests = __file__.rpartition("/llm/")[0]
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tests, text=True)
    assert printed == "984000 {'ok': True}\n[]\n"
