import json

import pytest

from diffproof.core.chat import Message
from diffproof.core.errors import ModelError
from support.model_server import Answer, Call, Failure
from support.pools import GOOD, MODELS, READ, ask, converse

each_protocol = pytest.mark.parametrize("model", MODELS)


@each_protocol
def test_an_answer_is_held_to_the_schema_and_counted(serve, pool, model):
    server = serve(Answer(GOOD, input_tokens=120, output_tokens=7))
    models = pool(server, model)

    assert ask(models) == GOOD

    (request,) = server.requests
    assert request.system.startswith("You review code.")
    assert request.messages == ["Review this."]
    assert request.schema["required"] == ["ok"]
    assert request.max_output == 8000
    assert "temperature" not in request.body
    usage = models.usage()
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (1, 120, 7)


@each_protocol
def test_tool_calls_go_round(serve, pool, model):
    server = serve([Call("read", {"path": "a.py"}), Call("read", {"path": "b.py"})], GOOD)

    assert converse(pool(server, model), "x = 1") == GOOD

    first, second = server.requests
    assert first.tools == ["read"]
    assert second.tool_results == ["x = 1", "x = 1"]
    assert "b.py" in json.dumps(second.body)


@each_protocol
def test_no_tool_is_called_on_the_last_turn(serve, pool, model):
    server = serve(Call("read"), GOOD)

    assert ask(pool(server, model), tools=(READ,), last_turn=True) == GOOD

    assert not any(request.may_call_tools for request in server.requests)
    assert "no tool may be called" in server.requests[1].messages[-1]


@pytest.mark.parametrize(
    ("model", "field"), [(MODELS[0], "response_format"), (MODELS[3], "format")]
)
def test_a_grammar_does_not_shut_out_tool_calls(serve, pool, model, field):
    server = serve(GOOD)
    ask(pool(server, model), tools=(READ,))
    assert field not in server.requests[0].body
    assert '"ok"' in server.requests[0].system


@pytest.mark.parametrize(
    ("model", "reasoning"),
    [
        ("openai:test", {"reasoning_details": [{"signature": "signed"}]}),
        ("azure:test", {"type": "reasoning", "summary": [], "encrypted_content": "signed"}),
        ("anthropic:test", {"type": "thinking", "thinking": "Hm.", "signature": "signed"}),
    ],
)
def test_signed_reasoning_goes_back_until_it_is_refused(serve, pool, model, reasoning):
    server = serve(Answer(Call("read"), extra=reasoning), Failure(400, "Invalid signature"), GOOD)
    assert converse(pool(server, model)) == GOOD
    assert ['"signed"' in json.dumps(r.body) for r in server.requests] == [False, True, False]


def test_gemini_gets_its_signature_back_and_pays_for_hidden_reasoning(serve, pool):
    signature = {"google": {"thought_signature": "signed"}}
    call = {"id": "c", "function": {"name": "read", "arguments": "{}"}, "extra_content": signature}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 115}
    first = {"choices": [{"message": {"tool_calls": [call]}}], "usage": usage}
    server = serve(Failure(200, body=first), Answer(GOOD, output_tokens=1))
    models = pool(server, "google")

    converse(models)

    assert server.requests[1].body["messages"][2]["tool_calls"][0]["extra_content"] == signature
    assert models.usage().output_tokens == 106


@pytest.mark.parametrize(
    ("model", "sent"),
    [
        ("openai:test", '"reasoning_effort": "low"'),
        ("azure:test", '"reasoning": {"effort": "low"}'),
        ("anthropic:test", '"effort": "low"'),
        ("ollama:test", '"think": "low"'),
    ],
)
def test_a_role_has_its_effort_where_the_model_takes_one(serve, pool, model, sent):
    server = serve(Failure(400, "This model does not support thinking effort."), GOOD)
    assert ask(pool(server, model, roles={"finder": {"effort": "low"}})) == GOOD
    assert [sent in json.dumps(request.body) for request in server.requests] == [True, False]


def test_the_schema_steps_down_and_stays_down(serve, pool):
    def script(request):
        refused = "response_format" in request.body
        return Failure(400, "response_format is unavailable") if refused else GOOD

    server = serve(script)
    models = pool(server)

    assert ask(models) == ask(models, "And this.") == GOOD

    formats = [request.body.get("response_format", {}).get("type") for request in server.requests]
    assert formats == ["json_schema", "json_object", None, None]


def test_another_bad_request_is_sent_once(serve, pool):
    server = serve(Failure(400, "no answer yet"))
    with pytest.raises(ModelError, match="400: no answer yet"):
        ask(pool(server), tools=(READ,), last_turn=True)
    assert len(server.requests) == 1


def test_the_output_limit_takes_the_name_that_the_server_wants(serve, pool):
    said = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    server = serve(Failure(400, said), GOOD)
    ask(pool(server))
    assert server.requests[1].body["max_completion_tokens"] == 8000


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (400, "library/gemma:latest does not support tools"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice to be set'),
        (404, "No endpoints found that support tool use."),
        (500, "tools param requires --jinja flag"),
    ],
)
def test_a_model_without_tools_still_answers(serve, pool, status, said):
    server = serve(lambda request: Failure(status, said) if request.tools else GOOD)
    models = pool(server)
    assert models.info("finder").tools

    assert converse(models) == GOOD

    assert not models.info("finder").tools
    rerun = pool(server)
    assert converse(rerun) == GOOD
    assert not rerun.info("finder").tools
    assert len(server.requests) == 2


@pytest.mark.parametrize("model", ["anthropic:test", "azure:test", "openrouter:test"])
def test_only_the_shared_part_is_marked_for_the_providers_cache(serve, pool, model):
    server = serve(GOOD)
    ask(pool(server, model), messages=(Message("user", "DIFF"), Message("user", "LENS")), shared=1)
    ask(pool(server, model))

    shared, single = (json.dumps(request.body) for request in server.requests)
    assert shared.index("DIFF") < shared.index("cache_") == shared.rindex("cache_")
    assert shared.index("cache_") < shared.index("LENS")
    assert "cache_" not in single


def test_ollama_is_given_the_window_and_may_not_truncate(serve, pool):
    server = serve(GOOD)
    ask(pool(server, "ollama:test", facts={"window": 8192}))
    body = server.requests[0].body
    assert (body["truncate"], body["shift"], body["options"]["num_ctx"]) == (False, False, 8192)


def test_an_answer_from_a_part_of_the_prompt_is_refused(serve, pool):
    server = serve(Answer(GOOD, input_tokens=2048))
    with pytest.raises(ModelError, match="cut the prompt to 2,048 tokens"):
        ask(pool(server, "ollama:test"), "total = price * count\n" * 1000)


def test_inline_reasoning_is_not_part_of_the_answer(serve, pool):
    assert ask(pool(serve('<think>{"ok": false}?</think>\n{"ok": true}'))) == GOOD
