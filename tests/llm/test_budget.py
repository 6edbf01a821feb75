import os
import random
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from diffproof.core.chat import Message
from diffproof.core.errors import BudgetError, ModelError
from diffproof.core.events import discard
from diffproof.llm import prices
from diffproof.llm.endpoints import Endpoint, chains
from diffproof.llm.ledger import FileLedger
from diffproof.llm.pool import ModelPool
from diffproof.llm.prices import Facts, facts
from diffproof.llm.wire import Tokens
from diffproof.workspace import threads
from diffproof.workspace.cache import Cache
from support.model_server import Answer, Failure, ModelServer
from support.pools import GOOD, ask, settings_for

PRICED = {"input_price": 2, "output_price": 10, "window": 200_000}


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    texts=st.lists(st.tuples(st.text("aé漢😀\n", min_size=1), st.integers(1, 900)), max_size=8),
    budget=st.floats(0.05, 1),
    daily=st.floats(0.05, 2),
    token_cap=st.integers(10_000, 300_000),
    seed=st.integers(),
)
def test_no_cap_is_passed_by_parallel_calls_retries_or_fallbacks(
    texts, budget, daily, token_cap, seed
):
    """Two reviews at once, against a provider that bills the most that it could."""
    billed = {"a": [], "b": []}

    def script(request):
        sent, received = len(request.text.encode()), request.max_output
        dice = random.Random(f"{seed} {request.number}")
        kind = dice.choice(["good", "good", "prose", "cut off", "hang up", "busy"])
        if kind == "busy":
            return Failure(503)
        billed[request.system[0]].append((sent + received, sent * 2 + received * 10))
        if kind == "hang up":
            return Failure(200, hang_up=True)
        content = "prose" if kind == "prose" else GOOD
        counts = {"input_tokens": sent, "output_tokens": received}
        return Answer(content, dice.random() / 200, cut_off=kind == "cut off", **counts)

    def review(name):
        def one(text):
            with suppress(ModelError):
                ask(models, text[0] * text[1], system=name)

        with ModelPool(chosen, Cache(None, chosen), discard, ledger, keys={}) as models:
            threads.each(one, texts)
            return models.usage()

    with ModelServer(script) as server, tempfile.TemporaryDirectory() as folder:
        ledger = FileLedger(Path(folder) / "spend")
        caps = {"budget_usd": budget, "daily_budget_usd": daily, "token_cap": token_cap}
        spare = {"fallback_models": ["openai:spare"], "models": {"openai:spare": PRICED}}
        chosen = settings_for(server, facts=PRICED, cache=False, **caps, **spare)
        usages = threads.each(review, billed)

    for calls, usage in zip(billed.values(), usages, strict=True):
        assert sum(micros for _, micros in calls) / 1e6 <= usage.cost_usd <= budget
        assert sum(n for n, _ in calls) <= usage.input_tokens + usage.output_tokens <= token_cap
    assert sum(usage.cost_usd for usage in usages) <= daily + 1e-9
    assert sum(usage.calls for usage in usages) == len(server.requests)


def test_a_call_that_cannot_fit_is_not_made_and_names_a_budget_that_does(serve, pool):
    server = serve(GOOD)
    with pytest.raises(BudgetError, match=r"budget of \$0\.01\. Raise it with --budget 0\.17"):
        ask(pool(server, facts=PRICED, budget_usd=0.01, fallback_models=["openai:unpriced"]))
    assert not server.requests
    assert ask(pool(server, facts=PRICED, budget_usd=0.17)) == GOOD


def test_the_output_limit_shrinks_to_what_is_left(serve, pool):
    server = serve(GOOD)
    ask(pool(server, facts=PRICED, budget_usd=0.05))
    assert 4000 < server.requests[0].max_output < 5000


def test_later_stages_keep_their_share(serve, pool):
    models = pool(serve(Answer(GOOD, output_tokens=4000)), facts=PRICED, budget_usd=0.1)
    ask(models, hold_back=0.5)
    with pytest.raises(BudgetError):
        ask(models, "More.", hold_back=0.5)
    assert ask(models, "More.", stage="challenge") == GOOD
    assert [(row.stage, row.calls) for row in models.usage().by_stage] == [
        ("find", 1),
        ("challenge", 1),
    ]


def test_calls_wait_for_reservations_to_settle(serve, pool):
    models = pool(serve(Answer(GOOD, delay=0.02)), facts=PRICED, budget_usd=0.17)
    assert threads.each(lambda text: ask(models, text), "abcdef") == [GOOD] * 6


def test_calls_run_side_by_side(serve, pool):
    together = threading.Barrier(3, timeout=20)
    models = pool(serve(lambda request: {"place": together.wait()}), facts=PRICED)
    assert {answer["place"] for answer in threads.each(lambda t: ask(models, t), "abc")} == {
        0,
        1,
        2,
    }


def test_one_call_fills_the_providers_cache_before_the_others_start(serve, pool):
    finished_before = []

    def script(request):
        finished_before.append(models.usage().calls)
        return Answer(GOOD, delay=0.1)

    models = pool(serve(script), "anthropic")
    diff = Message("user", "diff " * 2000)
    threads.each(lambda lens: ask(models, messages=(diff, Message("user", lens)), shared=1), "abc")
    assert finished_before.count(0) == 1


def test_an_unknown_model_gets_the_token_cap_and_the_default_window(serve, pool):
    models = pool(serve(Answer(GOOD, output_tokens=8000)), budget_usd=0, token_cap=10_000)
    assert (models.info("finder").prompt_tokens, models.estimate("finder", 10)) == (24_000, None)
    ask(models)
    with pytest.raises(BudgetError, match="cap of 10,000 tokens"):
        ask(models, "More.")
    assert not models.usage().by_stage[0].priced


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "openrouter"])
def test_an_unlisted_model_at_its_vendor_is_given_a_high_price(provider):
    known = facts(chains(settings_for(None, f"{provider}:brand-new"), {})["finder"][0])
    assert (known.cost(Tokens(1000, 1000)), known.priced) == (30_000, False)


@pytest.mark.parametrize("model", ["openrouter:maker/brand-new:free", "nvidia:brand-new", "vllm:x"])
def test_no_price_is_assumed_where_there_may_be_none(model):
    assert not facts(chains(settings_for(None, model), {})["finder"][0]).cost(Tokens(1000, 1000))


def test_an_assumed_price_keeps_the_budget_but_is_not_reported(serve, pool, monkeypatch):
    monkeypatch.setattr(Endpoint, "metered", True)  # The stand-in is on loopback.
    models = pool(serve(Answer(GOOD, output_tokens=8000)), budget_usd=0.22)
    ask(models)
    with pytest.raises(BudgetError, match=r"budget of \$0\.22.*`input_price`"):
        ask(models, "More.")
    assert (models.usage().cost_usd, models.usage().by_stage[0].priced) == (0, False)


def test_a_published_price_is_read_again_only_if_it_depends_on_the_date(monkeypatch):
    endpoint = chains(settings_for(None, "openai:gpt-4o"), {})["finder"][0]
    published = [Facts(1024, day="2020-01-01"), Facts(2048), Facts(4096)]
    monkeypatch.setattr(prices, "_published", lambda *_: published.pop(0))
    assert [facts(endpoint).window for _ in range(3)] == [1024, 2048, 2048]


def test_a_reply_without_counts_is_charged_in_full(serve, pool):
    server = serve(Failure(200, body={"choices": [{"message": {"content": "{}"}}]}))
    models = pool(server, facts=PRICED)
    ask(models)
    assert 0.16 < models.usage().cost_usd < 0.17


def test_cached_input_is_charged_at_its_own_price(serve, pool):
    answer = Answer(GOOD, input_tokens=1000, cached_tokens=900, output_tokens=100)
    models = pool(serve(answer), "anthropic:claude-sonnet-4-6")
    ask(models)
    assert models.usage().cost_usd == pytest.approx((100 * 3 + 900 * 0.3 + 100 * 15) / 1e6)


def test_a_long_prompt_is_charged_at_the_higher_tier():
    known = facts(chains(settings_for(None, "openai:gpt-5.4"), {})["finder"][0])
    assert known.cost(Tokens(100_000)) == 250_000
    assert known.cost(Tokens(300_000)) == known.most(300_000, 0) == 1_500_000


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "azure", "openrouter"])
def test_the_default_budget_covers_a_verified_review(serve, pool, provider):
    diff = "total = price * count\n" * 2500
    models = pool(serve(Answer(GOOD, output_tokens=2500)), provider)
    ask(models, diff, hold_back=0.3)
    for turn in range(4):
        ask(models, diff + "more " * 400 * turn, stage="challenge", system="You edit.")
    assert 0.1 < models.usage().cost_usd < 0.5


def test_the_daily_cap_outlives_a_review(serve, pool):
    server = serve(Answer(GOOD, output_tokens=9000))
    ask(pool(server, facts=PRICED))
    with pytest.raises(BudgetError, match=r"daily cap of \$0\.10"):
        ask(pool(server, facts=PRICED, daily_budget_usd=0.1), "More.")


def test_the_ledger_holds_across_processes(tmp_path):
    program = """
import sys, pathlib
from diffproof.llm.ledger import FileLedger
ledger = FileLedger(pathlib.Path(sys.argv[1]))
print(sum(ledger.add("2027-01-01", 1, 40) for _ in range(30)))
"""
    argv = [sys.executable, "-c", program, tmp_path / "spend"]
    assert sum(threads.each(lambda _: int(subprocess.check_output(argv)), range(3))) == 40
    assert FileLedger(tmp_path / "spend").spent("2027-01-02") == 0


def test_a_ledger_that_cannot_be_written_stops_only_a_capped_review(serve, pool, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", os.devnull)
    server = serve(GOOD)
    assert ask(pool(server, facts=PRICED)) == GOOD
    with pytest.raises(BudgetError, match="daily cap cannot be checked"):
        ask(pool(server, facts=PRICED, daily_budget_usd=5), "More.")
