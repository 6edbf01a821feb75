"""What release 0.1 stored opens whole. Its own code wrote the files in 0.1/: never edit them.

They come from one checkout, the second project at its path, and from a server on the same database
that holds one review for approval. In the dump, PLACE stands for the digest of the checkout's path,
and the triggers fill the full-text indexes.
"""

import hashlib
import json
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from diffproof.app.pulls.pull_review import Reviewed
from diffproof.evals import results
from diffproof.server import policy, tasks, tenancy
from diffproof.server.service import open_service
from diffproof.server.settings import from_environment
from diffproof.store import code_search, figures, history, jobs, notes, recording, search, spool
from diffproof.store.access import URL_VARIABLE, Store
from diffproof.store.packing import unpack
from diffproof.store.tenants import Place
from diffproof.workspace.folders import data_folder

FILES = Path(__file__).with_name("0.1")
PLACE, DISMISSED, ACCEPTED = "0123456789abcdef", "b534d213033c", "909af2d03d1d"


def holds(new, old):
    """Whether every stored value is still there. Fields may have been added."""
    if isinstance(old, dict):
        return all(name in new and holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def is_whole(opened, stored):
    return holds(msgspec.to_builtins(opened), json.loads(stored))


def text_of(name):
    return (FILES / name).read_text("utf-8")


@pytest.fixture
def key(repo, monkeypatch):
    """The same commit at another path, and the key that 0.1 would have given it there."""
    for variable in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(variable, "2026-01-01T00:00:00Z")
    repo.commit({"prices.py": "def total(items):\n    return sum(items)\n"})
    place = hashlib.sha256(bytes(repo.root / ".git")).hexdigest()[:16]
    (data_folder() / "checkouts").mkdir(parents=True)
    (data_folder() / "checkouts" / f"{place}.json").write_text(text_of("checkout.json"))
    return f"{place}-1"


@pytest.fixture
def store(key, tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as db:
        db.executescript(text_of("store.sql").replace(f"{PLACE}-1", key))
    monkeypatch.setenv(URL_VARIABLE, f"sqlite:///{tmp_path}/old.sqlite")
    with closing(Store.local()) as opened:
        yield opened


def test_the_history_and_the_spool(store, key):
    with store.reading() as db:
        reports = db.exec_driver_sql("SELECT review, report, diff FROM reports").all()
        for review_id, report, diff in reports:
            found = history.detail(db, None, review_id)
            assert is_whole(found.review, zlib.decompress(report)) and found.trace
            assert is_whole(found.diff, zlib.decompress(diff))
    lines = text_of("spool.jsonl").replace(f"{PLACE}-1", key)
    (store.subfolder(spool.FOLDER) / "1.jsonl").write_text(lines)
    recording.drain(store)
    begun, *events, ended = map(json.loads, lines.splitlines())
    with store.reading() as db:
        found = history.detail(db, [key], begun["id"])
        assert holds(msgspec.to_builtins(found.trace), events)
        assert holds(msgspec.to_builtins(found), {part: ended[part] for part in ("review", "diff")})
        assert sum(day.by_status["failed"] for day in figures.days(db, None, "")) == 3
    assert (len(reports), spool.waiting(store)) == (2, [])


def test_the_checkouts_notes_feedback_and_index(store, key, repo):
    def shown(*args):
        return json.loads(repo.run(*args, "--output", "json").stdout)

    assert is_whole(json.loads(repo.run("memory", "export").stdout), text_of("memory.json"))
    assert [(b["name"], b["notes"]) for b in shown("memory", "branch")] == [
        ("main", 3),
        ("trial", 4),
    ]
    assert [(f["finding"], f["comment"]) for f in shown("feedback", "list")] == [
        (ACCEPTED, "It is a typo")
    ]
    repo.run("memory", "clear", "--yes")
    repo.run("memory", "rollback", "first", "--yes")
    assert len(shown("memory", "list")) == 3
    with store.reading() as db:
        (note,) = search.search(db, notes.Shelf(key, "trial"), "meme", now=0, limit=5)
        assert (note.topic, note.path) == ("money", "prices.py")
        assert [place.symbol for place in code_search.by_words(db, key, "total", 1)] == ["total"]


def test_the_servers_settings_keys_and_waiting_job(store):
    variables = {"DATABASE_URL": store.url, "ENCRYPTION_KEY": "ab" * 32}
    with open_service(from_environment(variables)) as service, store.reading() as db:
        (job,) = jobs.where(db, jobs.J.state == "awaiting_approval")
        request, result = (jobs.stored(db, job.id, part) for part in ("request", "result"))
        assert is_whole(tasks.read(service, db, job), service.vault.open(1, request))
        assert is_whole(unpack(result, Reviewed), zlib.decompress(result))
        stored = db.exec_driver_sql("SELECT policy FROM policies").scalar()
        assert is_whole(policy.stored(db, Place(1)), stored)
        assert "made up" in tenancy.tenancy_of(service, db, Place(1)).keys.values()


def test_a_memory_export(repo):
    repo.run("memory", "import", FILES / "memory.json")
    again, old = (
        json.loads(t) for t in (repo.run("memory", "export").stdout, text_of("memory.json"))
    )
    for note in old["notes"]:  # An import keeps no time that is later than this machine's.
        del note["created"], note["used"]
    assert holds(again, old)


def test_a_dismissal_still_names_its_finding(repo):
    repo.commit({f".diffproof/dismissals/{DISMISSED}.toml": text_of(f"{DISMISSED}.toml")})
    repo.write({"cart.py": "print(nowhere)\nprint(missing)\n"})
    report = repo.review()
    assert [finding["id"] for finding in report["findings"]] == [ACCEPTED]
    assert [f["dropped"] for f in report["dropped"]] == ["dismissed: The name is injected"]


def test_an_eval_run():
    assert is_whole(results.load(FILES / "eval-run.json"), text_of("eval-run.json"))
