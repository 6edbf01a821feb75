"""The store, memory and feedback as whole reviews meet them."""

import json
import socket
import sqlite3
from contextlib import closing

import pytest

from diffproof.app.learning import feedback
from diffproof.app.learning import history as recorder
from diffproof.app.learning.memory import Memory
from diffproof.app.learning.naming import project_of
from diffproof.app.options import Options
from diffproof.app.review import review
from diffproof.core.change import Target
from diffproof.store import history, spool
from diffproof.store.access import Store
from diffproof.store.recording import drain
from diffproof.store.records import Note, Project, Rule
from diffproof.workspace.repository import require_repository
from support.engram import EngramServer
from support.model_server import ModelServer
from support.repos import Repo
from support.reviews import finding

BROKEN = "def total():\n    return missing\n"
SOUND = "def total():\n    return 1\n"
LESSON = "Found in cart.py"
KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0" + "k1L2m3N4o5P6q7R8"


@pytest.fixture
def model():
    with ModelServer(lambda request: {"summary": "It sums.", "findings": []}) as server:
        yield server


def run(repo, model=None, target=None, flags=(), **options):
    chosen = {"mode": "simple", "model": "openai:test", "base_url": model.url} if model else {}
    return review(repo.root, target or Target(), Options(flags=chosen | dict(flags), **options))


def prompt(repo, model, **options):
    run(repo, model, **options)
    return model.requests[-1].text


def project(repo):
    return project_of(require_repository(repo.root), Options())


def recorded(store):
    drain(store)
    with store.reading() as db:
        return [history.detail(db, None, row.id) for row in history.page(db, None)]


def test_a_note_reaches_the_next_prompt_and_never_another_repository_s(
    store, repo, model, tmp_path
):
    repo.write({"cart.py": BROKEN})
    assert LESSON not in prompt(repo, model)
    repo.commit({})
    repo.git("worktree", "add", "-q", "../second")
    second = Repo(tmp_path / "second")
    second.write({"cart.py": SOUND})
    assert LESSON in prompt(second, model)
    assert LESSON not in prompt(second, model, flags={"memory": False})
    other = Repo.create(tmp_path / "elsewhere/repo")
    other.write({"cart.py": SOUND})
    assert LESSON not in prompt(other, model)


def test_a_change_never_recalls_its_own_notes(repo, model):
    repo.commit({"cart.py": ""})
    Memory(Store(), project(repo)).add(Note(text="The cart is in cents"))
    repo.git("switch", "-qc", "work")
    repo.commit({"cart.py": BROKEN})
    assert "in cents" in prompt(repo, model)
    assert run(repo, model).usage.calls == 0
    repo.stage({"cart.py": f"{BROKEN}x = absent\n"})
    run(repo, target=Target(kind="staged"))
    head = repo.commit({})
    assert LESSON not in prompt(repo, model)
    assert run(repo, model, Target(kind="range", base="main", head=head)).usage.calls == 0
    repo.git("switch", "-qc", "next", "main")
    repo.write({"cart.py": SOUND})
    assert LESSON in prompt(repo, model)


def test_a_dismissed_finding_is_not_recalled(repo, model):
    repo.write({"cart.py": BROKEN})
    repo.run("dismiss", run(repo).findings[0].id, "--reason", "It is injected")
    repo.commit({})
    repo.write({"cart.py": SOUND})
    assert LESSON not in prompt(repo, model)


def test_a_service_records_a_pull_request_and_holds_its_notes_until_it_merges(store, repo, model):
    base = repo.commit({"cart.py": ""})
    named = {"repository": "Acme/Shop", "store": store, "interface": "server"}

    def pull(number, text):
        target = Target(
            kind="range", base=base, head=repo.commit({"cart.py": text}), untrusted=True
        )
        return prompt(repo, model, target=target, pull_request=number, **named)

    pull(7, BROKEN)
    pull(7, f"{BROKEN}x = 1\n")
    with store.reading() as db:
        assert [row.pull_request for row in history.page(db, None)] == [7, 7]
    memory = Memory(store, Project.on_github("acme/shop"))
    assert sorted(note.topic or "" for note in memory.newest()) == ["", "pull:7"]
    assert LESSON not in pull(8, SOUND)
    assert memory.merged(7) == 2
    assert LESSON in pull(9, SOUND)


def test_a_review_is_kept_with_its_trace_and_a_redacted_diff(repo):
    repo.commit({"cart.py": SOUND})
    repo.write({"cart.py": f"{SOUND}token = '{KEY}'\n", "private/plan.txt": "world domination\n"})
    result = run(repo, flags={"ignore": ["private/"]})
    run(repo, interface="eval")
    store = Store()
    raw = b"".join(file.read_bytes() for file in store.folder.rglob("*") if file.is_file())
    assert KEY.encode() not in raw
    assert b"domination" not in raw
    (found,) = recorded(store)
    assert found.review == result
    assert [(file.path, file.rows[-1][:2]) for file in found.diff] == [("cart.py", ("+", 3))]
    assert "impact" in [happened.event.step for happened in found.trace]


def test_a_stored_diff_is_bounded(repo):
    repo.write({"a.txt": "line\n" * 12_000, "b.txt": "line\n"})
    run(repo)
    assert [(len(f.rows), f.cut) for f in recorded(Store())[0].diff] == [(10_000, True), (0, True)]


def test_another_process_sees_a_review_while_it_runs(repo):
    seen = []

    def look(request):
        seen.extend(recorded(Store()))
        return {"findings": []}

    repo.write({"cart.py": SOUND})
    with ModelServer(look) as server:
        repo.review("--mode", "simple", "--model", "openai:test", "--base-url", server.url)
    assert [(found.summary.status, bool(found.trace)) for found in seen] == [("running", True)]


def test_a_review_loads_only_what_it_needs_and_leaves_database_url_alone(repo, model, tmp_path):
    env = {"PYTHONPROFILEIMPORTTIME": "1", "DATABASE_URL": f"sqlite:///{tmp_path}/theirs.db"}
    with_model = ("review", "--mode", "simple", "--model", "openai:test", "--base-url", model.url)
    repo.write({"cart.py": BROKEN})
    for _ in ("first", "rerun"):
        assert "sqlalchemy" not in repo.run(*with_model, env=env).stderr
    repo.run("memory", "add", "The cart is in cents", env=env)
    assert "sqlalchemy" not in repo.run("review", "--quick", env=env).stderr
    loaded = repo.run(*with_model, env=env).stderr
    assert ("sqlalchemy" in loaded, "alembic" in loaded) == (True, False)
    assert not (tmp_path / "theirs.db").exists()


@pytest.mark.parametrize("fault", ["damaged", "later", "locked", "unwritable"])
def test_a_faulty_store_stops_no_review_and_is_not_overwritten(repo, model, fault):
    with closing(Store()) as store:
        Memory(store, project(repo)).add(Note(text="The cart is in cents"))
    repo.write({"cart.py": BROKEN})
    run(repo)
    file = store.folder / "diffproof.sqlite"
    with closing(sqlite3.connect(file, isolation_level=None)) as other:
        if fault == "damaged":
            file.write_bytes(b"not a database\n" * 500)
        elif fault == "later":
            other.execute("UPDATE diffproof_version SET version_num = '9999'")
        elif fault == "locked":
            other.execute("BEGIN EXCLUSIVE")
        else:  # A file in the folder's place, since permissions do not bind root.
            (store.folder / "spool").rename(store.folder / "moved")
            (store.folder / "spool").touch()
        before = file.read_bytes()
        result = run(repo, model)
        assert (result.status, file.read_bytes()) == ("failed", before)
    assert ("in cents" in model.requests[-1].text) == (fault in ("locked", "unwritable"))
    assert bool(result.notices) == (fault != "locked")
    assert len(spool.waiting(store)) == (0 if fault == "unwritable" else 2)


def test_a_full_spool_takes_no_more_and_says_so(repo, monkeypatch):
    monkeypatch.setattr(recorder, "MOST_WAITING", 1)
    store = Store()
    (store.subfolder() / "diffproof.sqlite").write_text("not a database\n" * 500)
    run(repo)
    assert "not in the history" in run(repo).notices[-1]
    assert len(spool.waiting(store)) == 1


def test_feedback_lowers_a_noisy_rule_in_quick_reviews_and_reaches_prompts(store, repo, model):
    repo.write({"cart.py": "".join(f"x{n} = missing{n}\n" for n in range(5))})
    ids = [found.id for found in run(repo).findings]
    for finding_id in [*ids[:4], ids[0]]:
        feedback.give(store, project(repo), finding_id, "rejected")
    assert run(repo).status == "failed"
    assert repo.run("feedback", ids[4][:6], "Rejected", "--comment", "injected").returncode == 0
    (rule,) = json.loads(repo.run("feedback", "rules", "--output", "json").stdout)
    assert (rule["rule"], rule["kind"]) == ("ruff/undefined-name", "noisy")
    result = run(repo)
    assert (result.status, [f.confidence for f in result.findings]) == ("passed", [0.45] * 5)
    assert "rejects most findings of the kind ruff/undefined-name" in prompt(repo, model)
    assert run(repo, flags={"memory": False}).status == "failed"
    drain(store)
    assert Memory(store, project(repo)).newest() == []


def test_feedback_never_weakens_secrets_or_security(store, repo):
    repo.write({"keys.txt": "".join(f"token = {KEY[:-1]}{n}\n" for n in range(5))})
    for found in run(repo).findings:
        feedback.give(store, project(repo), found.id, "rejected")
    assert len(feedback.listed(store, project(repo))) == 5
    assert (feedback.rules(store, project(repo)), run(repo).status) == ((), "failed")
    hole = finding(category="security")
    noisy = Rule(rule=hole.rule, kind="noisy", samples=5, rejected=5, weight=0.5)
    assert feedback.weighed(hole, [noisy]) == hole


@pytest.mark.parametrize("later", [False, True])
def test_engram_keeps_and_recalls_notes(repo, model, tmp_path, later):
    with EngramServer(later) as engram:
        flags = {"memory_backend": "engram", "engram_url": engram.url}
        repo.write({"cart.py": BROKEN})
        run(repo, model, flags=flags)
        assert run(repo, model, flags=flags).usage.calls == 0
        assert len(engram.observations) == 1
        repo.commit({})
        repo.write({"cart.py": SOUND})
        assert LESSON in prompt(repo, model, flags=flags)
        other = Repo.create(tmp_path / "elsewhere/repo")
        other.write({"cart.py": SOUND})
        assert LESSON not in prompt(other, model, flags=flags)


@pytest.mark.parametrize("silent", [False, True])
def test_without_engram_a_review_says_so_and_uses_sqlite(repo, silent):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        if silent:
            reserved.listen()
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        repo.write({"cart.py": BROKEN})
        flags = {"memory_backend": "engram", "engram_url": url, "engram_timeout": 0.1}
        assert "Using SQLite" in " ".join(run(repo, flags=flags).notices)
    drain(Store())
    assert Memory(Store(), project(repo)).stats().total == 1


def test_a_pull_request_reviewed_in_a_checkout_shares_its_notes(repo, model):
    Memory(Store(), project(repo)).add(Note(text="The cart is in cents"))
    repo.write({"cart.py": SOUND})
    named = {"repository": "acme/shop", "pull_request": 7}
    assert "in cents" in prompt(repo, model, **named)
    assert "in cents" not in prompt(repo, model, interface="action", **named)
