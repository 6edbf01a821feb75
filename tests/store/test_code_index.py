import json
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from diffproof.app.index import indexing
from diffproof.app.index.review_search import searcher
from diffproof.app.options import Options
from diffproof.app.reviewing.preparing import prepare
from diffproof.core.change import Target
from diffproof.store import code, code_search, words
from support.embeddings import downloaded, provider
from support.fake_secrets import noise, private_key
from support.model_answers import report
from support.model_server import Call, ModelServer
from support.repos import Repo

WORDS = Options(flags={"embedding_model": "none"})
LOCAL = Options(flags={"offline": True})
MAIL = """\
def send_email(recipient, subject):
    smtp.deliver(recipient, subject)


def parseHTTPHeader(line):
    return line.split(":", 1)
"""
FILES = {
    "mail.py": MAIL,
    "images.py": "def resize_picture(photo, width):\n    return photo.scale(width)\n",
    "accounts.py": "def check_password(user, typed):\n    return user.hash == bcrypt(typed)\n",
    "cart.js": "export function totalPrice(items) {\n  return sum(items.map(i => i.cost))\n}\n",
}


@pytest.fixture
def shop(repo):
    repo.commit(FILES)
    return repo


def found(repo, query, options=WORDS):
    return [hit.symbol for hit in indexing.search(repo.root, options, query)[0]]


def in_review(repo, query, emit=lambda event: None, **flags):
    options = Options(flags={"model": "openai:test", "offline": True} | flags)
    with prepare(repo.root, Target(), options, emit) as request:
        search = searcher(request)
        return search and [(hit.path, hit.start) for hit in search(query, 5)]


def test_identifiers_are_found_by_their_words_and_names_come_first(store, shop):
    shop.write({"a.py": "def welcome(user):\n    send_email(user)\n"})
    assert found(shop, "http headers") == found(shop, "parseHTTPHeader") == ["parseHTTPHeader"]
    assert found(shop, "send_email") == ["send_email", "welcome"]
    assert found(shop, "zebra") == []


def test_only_what_changed_is_read_again(store, shop):
    assert indexing.index(shop.root, WORDS).read == 4
    assert indexing.index(shop.root, WORDS).read == 0
    shop.write({"mail.py": MAIL.replace("send_email", "post_letter"), "cart.js": None})
    state = indexing.index(shop.root, WORDS)
    assert (state.read, state.removed, state.passages) == (1, 1, 4)
    assert found(shop, "letter email price") == ["post_letter"]


def test_excluded_files_stay_out_and_follow_the_policy(store, shop):
    body = "def zebra():\n    pass\n"
    shop.write({"vendor/a.py": body, "b.py": f"# @generated\n{body}", "c.py": body, "d.py": body})
    shop.write({".gitignore": "c.py\n", ".diffproof.toml": 'ignore = ["d.py"]', ".env": "A=zebra"})
    assert found(shop, "zebra") == []
    shop.write({".diffproof.toml": None})
    assert found(shop, "zebra") == ["zebra"]


def test_no_secret_is_stored_or_sent(store, shop):
    token, key = noise(36), private_key()
    shop.write({"keys.py": f'TOKEN = "ghp_{token}"\nKEY = """{key}"""\n', f"ghp_{token}.py": "a"})
    with provider() as (url, requests):
        flags = {"embedding_model": "openai:e", "models": {"openai:e": {"base_url": url}}}
        hits, state = indexing.search(shop.root, Options(flags=flags), f"token ghp_{token}")
    with store.reading() as db:
        stored = [db.execute(select(table)).all() for table in (code.passages, code.files)]
    everything = repr(([list(map(tuple, rows)) for rows in stored], requests, hits)).lower()
    assert state.embedded == state.passages and "keys.py" in everything
    assert token.lower() not in everything and key.split("\n")[2].lower()[:30] not in everything


def test_another_repository_neither_shows_nor_reorders(store, shop, tmp_path):
    before = indexing.search(shop.root, WORDS, "send price zebra")[0]
    other = Repo.create(tmp_path / "other")
    other.commit({f"{n}.py": "def send_zebra():\n    pass\n" for n in range(9)})
    assert found(other, "zebra price") == ["send_zebra"] * 9
    assert indexing.search(shop.root, WORDS, "send price zebra")[0] == before
    indexing.clear(other.root, WORDS)
    assert in_review(other, "zebra") is None
    assert indexing.index(shop.root, WORDS).read == 0


def test_any_text_can_be_sought(store, shop):
    indexing.index(shop.root, WORDS)
    with store.reading() as db:
        key = db.execute(select(code.F.repository)).scalar()
    syntax = st.text("\"'*^:()&|!\\-+{}%§; \0NEAROT") | st.text()

    @settings(suppress_health_check=list(HealthCheck))
    @given(syntax)
    def check(typed):
        with store.reading() as db:
            ranked = code_search.by_words(db, key, f"bcrypt {typed}", 10)
        assert "check_password" in [place.symbol for place in ranked]

    check()
    assert found(shop, "bcrypt \udcff " + " ".join(f"w{n}" for n in range(9999)))


def test_a_stale_index_shows_only_what_the_revision_has(store, shop):
    indexing.index(shop.root, WORDS)
    query = "email header picture password price"
    assert len(in_review(shop, query)) == 5
    moved = "import smtp\n\n\n" + MAIL.replace("split", "rsplit")
    shop.write({"mail.py": moved, "images.py": None, ".diffproof.toml": 'ignore = ["*.js"]'})
    assert sorted(in_review(shop, query)) == [("accounts.py", 1), ("mail.py", 4)]


def test_a_commit_of_a_bare_clone_can_be_indexed(store, shop, tmp_path):
    shop.commit({".diffproof.toml": 'ignore = ["*.js"]'})
    shop.git("clone", "-q", "--bare", ".", tmp_path / "bare")
    seen = []
    state = indexing.index(tmp_path / "bare", WORDS, lambda *step: seen.append(step), "main")
    assert (state.passages, seen[-1]) == (5, ("Indexing", 5, 5))


@pytest.mark.parametrize("pgvector", [True, False])
def test_a_description_finds_a_function_that_shares_no_word_with_it(
    store, shop, pgvector, monkeypatch
):
    downloaded()
    if not pgvector:
        monkeypatch.setattr(code_search, "enable_pgvector", lambda db: None)
    wanted = {"make thumbnails smaller": "resize_picture", "verify login": "check_password"}
    for description, symbol in wanted.items():
        assert not set(words.terms(description)) & set(words.terms(repr(FILES)))
        assert found(shop, description, LOCAL)[0] == symbol
    assert in_review(shop, "verify login")[0] == ("accounts.py", 1)
    with store.reading() as db:
        assert code_search._has_pgvector(db) == (pgvector and bool(store.url))


def test_only_new_passages_are_embedded_until_the_model_changes(store, shop):
    with provider() as (url, requests):

        def sent(name):
            requests.clear()
            flags = {"embedding_model": name, "models": {name: {"base_url": url}}}
            indexing.index(shop.root, Options(flags=flags))
            return sum(len(texts) for *_, texts in requests)

        assert sent("openai:a") == 5
        shop.write({"mail.py": "\n\n" + MAIL.replace("split", "rsplit")})
        assert [sent("openai:a"), sent("openai:a"), sent("openai:b")] == [1, 0, 5]


def test_indexing_stops_at_a_cap_and_carries_on_later(shop, monkeypatch):
    monkeypatch.setattr(indexing, "TEXTS_AT_ONCE", 1)
    with provider() as (url, requests):

        def options(**caps):
            model = {"base_url": url, "input_price": 1000, "output_price": 0}
            return Options(
                flags={"embedding_model": "openai:e", "models": {"openai:e": model}} | caps
            )

        stopped = indexing.index(shop.root, options(budget_usd=0.3))
        assert 0 < stopped.embedded < 5 and "budget of $0.30" in stopped.problem
        assert indexing.index(shop.root, options()).embedded == 5
        hits, state = indexing.search(shop.root, options(daily_budget_usd=0.3), "bcrypt")
        assert hits[0].symbol == "check_password" and "daily cap" in state.problem
        assert in_review(shop, "bcrypt", **options().flags) == [("accounts.py", 1)]
    assert len(requests) == 5


def test_a_review_without_the_model_searches_by_words(shop, home):
    downloaded()
    indexing.index(shop.root, LOCAL)
    next(home.glob("**/Xenova/*")).unlink()
    events = []
    assert in_review(shop, "bcrypt", events.append) == [("accounts.py", 1)]
    assert [event.step for event in events] == ["code search"]
    assert not list(home.glob("**/Xenova/*"))


def test_a_damaged_store_stops_no_review(shop, home):
    indexing.index(shop.root, WORDS)
    next(home.glob("**/diffproof.sqlite")).write_bytes(b"damaged" * 999)
    assert in_review(shop, "bcrypt") == []


def test_a_review_with_no_index_loads_nothing_for_it(shop):
    script = """
import sys, pathlib
from diffproof.app.index.review_search import searcher
from diffproof.app.reviewing.preparing import Options, Target, prepare
options = Options(flags={"model": "openai:x", "offline": True})
with prepare(pathlib.Path(), Target(), options) as request:
    print(searcher(request), {"sqlalchemy", "numpy", "onnxruntime"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=shop.root) == b"None set()\n"


def test_an_agent_searches_the_index_and_a_rerun_is_a_cache_hit(shop):
    downloaded()
    indexing.index(shop.root, LOCAL)
    shop.write({"new.py": "def area(side):\n    return side * side\n"})

    def script(request):
        asks = "semantic_search" in request.tools and not request.tool_results
        return Call("semantic_search", {"query": "verify login"}) if asks else report()

    with ModelServer(script) as server:
        flags = ["--mode", "agentic", "--model", "openai:test", "--base-url", server.url]
        shop.review(*flags)
        answered = [request for request in server.requests if request.tool_results]
        assert answered and all("check_password" in r.tool_results[0] for r in answered)
        server.requests.clear()
        shop.review(*flags)
        assert not [request for request in server.requests if request.tools]


def test_the_command(shop):
    offline = {"DIFFPROOF_OFFLINE": "1"}
    shop.write({".diffproof.toml": 'embedding_model = "openai:theirs"'})
    done = shop.run("index", env=offline)
    assert (done.returncode, "6 passages" in done.stdout) == (3, True)
    assert "Xenova" in done.stderr and "by words only" in done.stderr
    none = {"DIFFPROOF_EMBEDDING_MODEL": "none"}
    done = shop.run("index", "--search", "total price", env=none)
    assert (done.returncode, done.stdout.split("\n")[0]) == (0, "cart.js:1-3 totalPrice")
    [hit] = json.loads(shop.run("index", "-s", "bcrypt", "--output", "json", env=none).stdout)
    assert hit["excerpt"]["path"] == "accounts.py"
    assert shop.run("index", "-s", " ", env=none).returncode == 2
    assert shop.run("index", "--clear").stdout == "Deleted the index.\n"
