import time

import numpy
import pytest

from diffproof.core.errors import BudgetError, ModelError, UsageError
from diffproof.core.model_settings import ModelSettings
from diffproof.core.settings import Settings
from diffproof.llm import embeddings
from diffproof.llm.embeddings import embedder
from diffproof.llm.ledger import FileLedger
from diffproof.store.records import day_of
from support.embeddings import by_letters, downloaded, provider
from support.fake_secrets import noise


def at(url, name="openai:embed"):
    settings = Settings(embedding_model=name, models={name: ModelSettings(base_url=url)})
    return embedder(settings, {"OPENAI_API_KEY": "key"})


def test_an_embedding_does_not_depend_on_its_neighbours():
    downloaded()
    model = embedder(Settings(offline=True))
    model.fetch()
    together = model.embed(["def total(prices): pass", "word " * 5000, ""])
    assert together[0] == model.embed(["def total(prices): pass"])[0]
    norms = [numpy.linalg.norm(numpy.frombuffer(one, "<f4")) for one in together]
    assert norms == pytest.approx([1, 1, 1])


def test_a_model_is_not_downloaded_offline_or_by_embedding():
    model = embedder(Settings(offline=True))
    with pytest.raises(ModelError, match="`offline` is on"):
        model.fetch()
    with pytest.raises(ModelError, match="diffproof index"):
        model.embed(["text"])
    assert not model.folder.exists()


def test_a_damaged_model_is_explained(tmp_path):
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("half")
    with pytest.raises(ModelError, match="cannot be loaded"):
        embedder(Settings(embedding_model=f"local:{tmp_path}")).embed(["text"])


def test_without_the_extra_only_a_named_model_is_an_error(monkeypatch):
    monkeypatch.setattr(embeddings, "EXTRA", ("no_such_package",))
    assert embedder(Settings()) is None
    assert embedder(Settings(embedding_model=" None ")) is None
    with pytest.raises(UsageError, match=r"diffproof\[semantic\]"):
        embedder(Settings(embedding_model="local"))


@pytest.mark.parametrize("name", ["openai", "anthropic:x", "claude-cli:x", "local:../x", "opnai:x"])
def test_what_is_not_an_embedding_model_is_refused(name):
    with pytest.raises(UsageError):
        embedder(Settings(embedding_model=name), {})


@pytest.mark.parametrize("name", ["openai:embed", "ollama:embed"])
def test_a_provider_gets_redacted_text_and_answers_in_any_order(name):
    secret = "ghp_" + noise(36)
    with provider() as (url, requests):
        first, second = at(url, name).embed(["aaaa", f"zzzzzzzz {secret}"])
    [(path, key, texts)] = requests
    assert (path, texts) == ("/v1/embeddings", ["aaaa", "zzzzzzzz [REDACTED]"])
    assert key == ("Bearer key" if name.startswith("openai") else None)
    assert [numpy.frombuffer(one, "<f4").argmax() for one in (first, second)] == [0, 5]


def test_a_rate_limit_is_waited_out():
    def busy_at_first(texts):
        return by_letters(texts) if requests[1:] else (429, {"error": {"message": "Slow down"}})

    with provider(busy_at_first) as (url, requests):
        assert len(at(url).embed(["a"])) == 1
    assert len(requests) == 2


@pytest.mark.parametrize("vectors", [[], [[1]], [[1], [1, 2]], [[0], [1]], [[], []], ["a", "b"]])
def test_an_unusable_answer_is_an_error(vectors):
    body = {"data": [{"embedding": vector} for vector in vectors]}
    with provider(lambda _: (200, body)) as (url, _), pytest.raises(ModelError, match="for each"):
        at(url).embed(["a", "b"])


PRICED = "openai:text-embedding-3-small"  # Two cents for a million tokens.


def capped(url, name=PRICED, ledger=None, **caps):
    settings = Settings(embedding_model=name, models={name: ModelSettings(base_url=url)}, **caps)
    return embedder(settings, {"OPENAI_API_KEY": "key"}, ledger)


@pytest.mark.parametrize(
    "cap", [{"budget_usd": 0.00005}, {"daily_budget_usd": 0.00005}, {"token_cap": 2500}]
)
def test_a_request_that_could_pass_a_cap_is_not_sent(cap):
    with provider() as (url, requests):
        model = capped(url, **cap)
        for _ in range(2):
            model.embed(["é" * 500])
        with pytest.raises(BudgetError, match="what was embedded is kept"):
            model.embed(["é" * 500])
    assert len(requests) == 2 and not model.free


def test_the_day_is_charged_what_was_billed(tmp_path):
    def busy_at_first(texts):
        billed = by_letters(texts)[1] | {"usage": {"prompt_tokens": 200}}
        return (200, billed) if requests[1:] else (429, {"error": {"message": "Slow down"}})

    ledger = FileLedger(tmp_path / "spend")
    with provider(busy_at_first) as (url, requests):
        capped(url, ledger=ledger).embed(["a" * 1000])
    assert ledger.spent(day_of(time.time())) == 4


def test_an_unlisted_model_at_a_vendor_is_taken_to_be_dear():
    settings = Settings(embedding_model="openai:unlisted", offline=True)
    model = embedder(settings, {"OPENAI_API_KEY": "key"})
    assert model._facts.assumed and not model.free


def test_a_free_model_has_no_cap():
    with provider() as (url, _):
        model = capped(url, "ollama:embed", budget_usd=0, token_cap=1)
        assert model.free and model.embed(["some text"])
