import time
from email.utils import formatdate

import pytest

from diffproof.core.errors import ModelError
from diffproof.llm import model as model_module
from diffproof.llm.breaker import Breakers
from diffproof.workspace import threads
from support.model_server import Answer, Failure, ModelServer
from support.pools import GOOD, MODELS, ask, prompt

UNUSABLE = {
    "prose": "Looks good to me!",
    "half of the JSON": '{"ok": tr',
    "whole JSON at the output limit": Answer(GOOD, cut_off=True),
    "nothing": "",
    "reasoning took it all": Answer("", cut_off=True, output_tokens=8000),
    "a refusal": Answer("No.", refused=True),
}
OUTAGES = {
    "500": Failure(500),
    "overloaded": Failure(529),
    "an error inside 200": Failure(200, "Upstream failed"),
    "an error inside a choice": Failure(
        200, body={"choices": [{"message": {"content": "{}"}, "finish_reason": "error"}]}
    ),
    "a web page": Failure(200, body="<html>Sign in</html>"),
    "no choices": Failure(200, body={"choices": []}),
    "a hang-up": Failure(200, hang_up=True),
}


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(model_module.time, "sleep", taken.append)
    return taken


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kind", UNUSABLE)
def test_an_unusable_answer_gets_one_repair_and_is_never_cached(serve, pool, model, kind):
    server = serve(UNUSABLE[kind], UNUSABLE[kind], UNUSABLE[kind], GOOD)
    with pytest.raises(ModelError, match="could not be used"):
        ask(pool(server, model))
    assert len(server.requests) == 2

    assert ask(pool(server, model)) == GOOD
    assert "could not be used" in server.requests[3].messages[-1]


def test_a_cut_off_answer_gets_more_room(serve, pool):
    server = serve(UNUSABLE["reasoning took it all"], GOOD)
    ask(pool(server))
    assert [request.max_output for request in server.requests] == [8000, 16000]


@pytest.mark.parametrize("kind", OUTAGES)
def test_an_outage_is_tried_three_times(serve, pool, kind):
    assert ask(pool(serve(OUTAGES[kind], OUTAGES[kind], GOOD))) == GOOD

    server = serve(OUTAGES[kind])
    models = pool(server)
    with pytest.raises(ModelError, match="openai:test"):
        ask(models)
    assert len(server.requests) == models.usage().calls == 3


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize("depth", [600, 5000])
def test_a_deeply_nested_reply_is_a_failure(serve, pool, model, status, depth):
    body = '{"error": ' + "[" * depth + "]" * depth + "}"
    with pytest.raises(ModelError, match=r"\[\[\["):
        ask(pool(serve(Failure(status, body=body)), model))


@pytest.mark.parametrize("model", MODELS)
def test_a_deeply_nested_answer_is_redacted_as_text(serve, pool, model):
    text = '{"a":' * 600 + "1" + "}" * 600
    assert pool(serve(text), model).ask(prompt(), lambda reply: reply.text) == text


@pytest.mark.parametrize("model", MODELS)
def test_an_absurd_token_count_is_not_believed(serve, pool, model):
    models = pool(serve(Answer(GOOD, output_tokens=10**30)), model)
    with pytest.raises(ModelError, match="not a model's reply"):
        ask(models)
    assert models.usage().output_tokens <= 3 * 8000


def test_a_provider_with_no_default_asks_for_a_name(serve, pool):
    server = serve(GOOD)
    with pytest.raises(ModelError, match="nvidia:NAME"):
        ask(pool(server, "nvidia"))
    assert ask(pool(server, "nvidia:maker/model")) == GOOD


def test_a_server_that_is_down(pool):
    with ModelServer(lambda request: GOOD) as server:
        models = pool(server, "ollama:test")
    with pytest.raises(ModelError, match=r"Cannot reach ollama:test.*Start `ollama serve`"):
        ask(models)
    assert models.usage().input_tokens == 0


def test_a_slow_model_times_out_once(serve, pool):
    server = serve(Answer(GOOD, delay=30))
    models = pool(server, model_timeout=0.2)
    with pytest.raises(ModelError, match=r"did not answer in 0\.2 seconds.*model_timeout"):
        ask(models)
    assert (models.usage().calls, models.usage().output_tokens) == (1, 8000)


def test_retry_after_is_honoured(serve, pool, pauses):
    date = formatdate(time.time() + 40, usegmt=True)
    server = serve(*(Failure(429, headers={"Retry-After": wait}) for wait in (7, date)), GOOD)
    assert ask(pool(server)) == GOOD
    assert pauses == [7, pytest.approx(35, abs=5)]


@pytest.mark.parametrize(
    ("failure", "remedy"),
    [
        (Failure(429, headers={"Retry-After": 3600}), "Try again later"),
        (Failure(429, "insufficient_quota"), "Add credit"),
        (Failure(400, "You have reached your specified API usage limits."), "raise the limit"),
        (Failure(401), "Export OPENAI_API_KEY"),
        (Failure(404), "ends in /v1"),
        (Failure(410), "retired: name another"),
        (Failure(400, "The maximum context length is 4096 tokens"), "Set `window`"),
        (Failure(500, "Context size has been exceeded."), "Set `window`"),
        (Failure(400, "max_tokens is too large: 8000"), "Set `max_output_tokens`"),
    ],
)
def test_a_lasting_refusal_gives_its_remedy_at_once(serve, pool, failure, remedy):
    server = serve(failure)
    with pytest.raises(ModelError, match=remedy):
        ask(pool(server))
    assert len(server.requests) == 1


def test_a_redirect_is_not_followed(serve, pool):
    elsewhere = serve(GOOD)
    server = serve(Failure(307, headers={"Location": f"{elsewhere.url}/chat/completions"}))
    with pytest.raises(ModelError, match="Redirects are not followed"):
        ask(pool(server, keys={"OPENAI_API_KEY": "gateway-key"}))
    assert not elsewhere.requests


def test_an_error_never_holds_the_key(serve, pool):
    server = serve(lambda request: Failure(503, f"Bad \x1b[2J{request.headers['authorization']}"))
    events = []
    with pytest.raises(ModelError) as raised:
        ask(pool(server, keys={"OPENAI_API_KEY": "plainword"}, emit=events.append))
    shown = " ".join([str(raised.value), *(event.detail for event in events)])
    assert len(events) == 2
    assert "plainword" not in shown
    assert "\x1b" not in shown


def test_fallbacks_are_tried_in_order_and_their_answer_is_kept(serve, pool):
    outcomes = {"test": Failure(503), "second": "prose", "third": GOOD}
    server = serve(lambda request: outcomes[request.model])
    chain = ["openai:second", "openai:third", "openai:fourth"]

    for _ in range(2):
        assert ask(pool(server, fallback_models=chain)) == GOOD

    assert [r.model for r in server.requests] == ["test"] * 3 + ["second"] * 2 + ["third"]


def test_every_failure_of_a_chain_is_named(serve, pool):
    with pytest.raises(ModelError, match=r"openai:test answered 401.*openai:other answered 401"):
        ask(pool(serve(Failure(401)), fallback_models=["openai:other"]))


def test_a_model_without_its_key_is_passed_over_with_a_note(serve, pool):
    events = []
    facts = {"api_key_env": "TEAM_KEY"}
    assert ask(pool(serve(GOOD), facts=facts, fallback_models=["openai:b"], emit=events.append))
    assert events[0].detail == "openai:test needs a key. Falling back to openai:b."
    assert [event.step for event in events[1:]] == ["cost"]


def test_the_breaker_opens_after_five_failures_and_tries_again_after_a_minute(serve, pool):
    now = [0]
    breakers = Breakers(lambda: now[0])
    server = serve(*[Failure(503)] * 6, GOOD)

    def sent_after_review_at(seconds):
        now[0] = seconds
        with pytest.raises(ModelError):
            ask(pool(server, breakers=breakers))
        return len(server.requests)

    assert [sent_after_review_at(seconds) for seconds in (0, 0, 59, 61, 120)] == [3, 5, 5, 6, 6]
    now[0] = 122
    assert ask(pool(server, breakers=breakers)) == ask(pool(server, breakers=breakers), "More.")


def test_being_asked_to_wait_does_not_open_the_breaker(serve, pool):
    seen = set()

    def script(request):
        first = request.text not in seen
        seen.add(request.text)
        return Failure(429, headers={"Retry-After": 0.1}) if first else GOOD

    models = pool(serve(script), concurrency=8)
    assert threads.each(lambda text: ask(models, text), "abcdefgh") == [GOOD] * 8
