import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from msgspec.structs import replace
from sqlalchemy import inspect

from diffproof.core.events import Event
from diffproof.core.review import Spend, Usage
from diffproof.store import figures, history, schema, spool
from diffproof.store.access import Store, StoreError
from diffproof.store.recording import drain, take
from diffproof.store.records import Begun, Ended, Happened, Project
from support.reviews import everything, finding, review

SHOP, OTHER = Project.on_github("acme/shop"), Project.on_github("acme/other")
NOON = 1_800_014_400.0  # 2027-01-15


def begin(store, name, **changes):
    plain = Begun(
        id=name, at=NOON, project=SHOP, interface="cli", title="t", mode="quick", change="branch:a"
    )
    return spool.Journal(store, replace(plain, **changes))


def record(store, name, result, **changes):
    with closing(begin(store, name, **changes)) as journal:
        journal.write(Ended(review=result))


def read(store, query, *args, scope=None, **options):
    drain(store)
    with store.reading() as db:
        return query(db, scope, *args, **options)


def test_the_migrations_make_the_schema(store):
    with store.reading() as db:
        for table in schema.metadata.tables.values():
            made = {column["name"] for column in inspect(db).get_columns(table.name)}
            assert made - {"vector", "lexemes"} == set(table.c.keys())


def test_postgresql_has_pgvector(postgres_url):
    with closing(Store(postgres_url)) as store, store.writing() as db:
        db.exec_driver_sql("CREATE EXTENSION vector")
        assert db.exec_driver_sql("SELECT '[0,3]'::vector <-> '[4,0]'").scalar() == 5


def test_a_review_comes_back_whole_and_only_to_its_repository(store):
    record(store, "r", everything(), title="a\0b")
    assert read(store, history.detail, "r", scope=[SHOP.key]).review == everything()
    assert read(store, history.detail, "r", scope=[OTHER.key]) is None
    assert read(store, history.page, scope=[]) == []
    assert spool.waiting(store) == []


def test_a_finished_review_is_listed_under_its_final_title(store):
    record(store, "r", replace(everything(), title="pull request 7"))
    assert [row.title for row in read(store, history.page)] == ["pull request 7"]


def test_a_running_review_shows_live_and_a_killed_one_as_interrupted(store):
    journal = begin(store, "r")
    journal.write(Happened(1, Event("started", "python")))
    assert [row.status for row in read(store, history.page)] == ["running"]
    journal.write(Happened(2, Event("finished", "python")))
    assert read(store, history.trace, "r", after=1) == [Happened(2, Event("finished", "python"))]
    assert read(store, history.trace, "r", scope=[OTHER.key]) == []
    stale = list(spool.entries(store))
    journal.close()
    with journal.file.open("ab") as stream:
        stream.write(b'{"type":"ended","review":{"sta')
    drain(store)
    take(store, stale)
    assert [row.status for row in read(store, history.page)] == ["interrupted"]
    record(store, "r", review(), at=NOON + 1)
    assert [row.status for row in read(store, history.page)] == ["passed"]


def test_history_is_filtered_and_paged(store):
    for n in range(7):
        record(store, f"r{n}", review(*[finding()] * (n % 2)), at=NOON + n // 2)
    failed = history.Filter(status="failed")
    assert [row.id for row in read(store, history.page, failed, size=2)] == ["r5", "r3"]
    assert [row.id for row in read(store, history.page, before="r3")] == ["r2", "r1", "r0"]


def test_spend_is_counted_once_however_often_it_is_drained(store):
    spent = Spend(stage="find", lens="general", model="m", calls=2, output_tokens=9, cost_usd=0.25)
    usage = Usage(calls=2, output_tokens=9, cost_usd=0.25, by_stage=(spent,))
    record(store, "a", review(model="m", usage=usage, seconds=2.0))
    record(store, "b", review(finding(), model="m", usage=usage, seconds=3.0), project=OTHER)
    take(store, list(spool.entries(store)) * 2)
    assert read(store, figures.costs, "", "stage") == [figures.Cost("find", 4, 0, 0, 18, 0.5)]
    assert read(store, figures.costs, "", "day", scope=[SHOP.key])[0].cost_usd == 0.25
    assert read(store, figures.speeds, "") == [figures.Speed("m", 2, 5.0, 18)]
    assert read(store, figures.days, "") == [figures.Day("2027-01-15", {"failed": 1, "passed": 1})]
    assert read(store, figures.days, "2027-01-16") == []


def test_findings_end_up_fixed_or_dismissed(store):
    a, b, c = (finding(id=name, path="shop/prices.py", rule="x/y") for name in "abc")
    record(store, "1", review(a, b, c))
    record(store, "2", review(base="elsewhere"))
    assert read(store, figures.outcomes, "", "rule") == [figures.Outcomes("x/y", 3, 0, 0)]
    record(store, "3", review(a, dropped=(replace(b, dropped="dismissed: fine"),)))
    assert read(store, figures.noisiest, "") == [figures.Outcomes("x/y", 1, 1, 1)]


FORMAT_1 = """\
{"type":"begun","format":1,"id":"old","at":1800014400.0,"project":{"key":"k","name":"shop",\
"path":null},"interface":"hook","title":"staged changes","mode":"quick","change":"branch:a"}
{"type":"happened","at":1,"event":{"kind":"started","step":"python","detail":""}}
{"type":"ended","review":{"status":"failed","score":8.0,"mode":"quick","reasons":[],"title":"t",\
"findings":[{"id":"3f9a1c2b7d10","path":"a.py","line":1,"end_line":1,"severity":"high",\
"category":"correctness","rule":"x/y","title":"T","message":"M","sources":["x"]}]},\
"diff":[{"path":"a.py","status":"added","rows":[["+",1,"x",false]],"cut":false}],\
"notes":[{"id":"0123456789ab","type":"bugfix","text":"N"}],"recalled":[]}
"""


def test_the_first_spool_format_opens_and_a_later_one_is_left_alone(store):
    folder = store.subfolder(spool.FOLDER)
    (folder / "1.jsonl").write_text(FORMAT_1)
    (folder / "2.jsonl").write_text(FORMAT_1.replace('"format":1', '"format":99'))
    found = read(store, history.detail, "old")
    assert (found.review.findings[0].title, found.diff[0].rows) == ("T", (("+", 1, "x", False),))
    assert spool.waiting(store) == ["2.jsonl"]


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ('"at":1800014400.0', '"at":-1e308'),
        ('"at":1800014400.0', '"at":1e18'),
        ('"at":1800014400.0', '"at":1e13'),
        ('"at":1,', f'"at":{2**63},'),
        ('"mode":"quick","change"', f'"pull_request":{2**63},"mode":"quick","change"'),
        ('"reasons":[]', f'"reasons":[],"usage":{{"output_tokens":{2**63}}}'),
        ('"recalled":[]', f'"deep":{"[" * 100_000}{"]" * 100_000}'),
    ],
    ids=range(7),
)
def test_a_record_that_cannot_be_stored_holds_up_no_other(store, good, bad):
    (store.subfolder(spool.FOLDER) / "1.jsonl").write_text(FORMAT_1.replace(good, bad))
    record(store, "r", review())
    assert [row.id for row in read(store, history.page)] == ["r"]
    assert spool.waiting(store) == ["1.jsonl"]


def test_a_name_too_long_for_an_index_holds_up_no_other(store):
    record(store, "long", review(finding()), change=os.urandom(4000).hex())
    record(store, "r", review())
    assert "r" in [row.id for row in read(store, history.page)]


def test_a_later_release_s_store_is_refused_and_the_spool_kept(store):
    with store.writing() as db:
        db.exec_driver_sql("UPDATE diffproof_version SET version_num = '9999'")
    record(store, "r", review())
    with pytest.raises(StoreError, match="later release"):
        drain(Store.local())
    assert len(spool.waiting(store)) == 1


def test_a_wrong_url_is_explained_without_its_password(tmp_path):
    word = "hunter" + "2"
    for url in (f"postgres://me:{word}@/db?host={tmp_path}", f"mysql://me:{word}@/db", word):
        with pytest.raises(StoreError) as raised, Store(url).reading():
            pass
        assert word not in str(raised.value)


def test_the_files_are_private(home):
    with closing(Store()) as store:
        record(store, "r", review())
        with store.writing():
            made = [store.folder.parent, *store.folder.parent.rglob("*")]
            assert {file.stat().st_mode & 0o777 for file in made} == {0o600, 0o700}
    with closing(sqlite3.connect(store.folder / "diffproof.sqlite")) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


# Twenty forks review at once, and each then drains. A quarter are killed halfway through writing
# their result, and a quarter inside the transaction that stores it.
CROWD = """
import os, signal, traceback, msgspec, alembic.command, sqlalchemy.dialects.postgresql, psycopg
from pathlib import Path
from diffproof.app.options import Options
from diffproof.app.review import review
from diffproof.core.change import Target
from diffproof.store import outcomes, recording, spool
from diffproof.store.access import Store
from diffproof.store.records import Ended

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

def torn(journal, line, write=spool.Journal.write):
    if isinstance(line, Ended):
        with journal.file.open("ab") as stream:
            stream.write(msgspec.json.encode(line)[:300])
        die()
    write(journal, line)

for number in range(20):
    if not os.fork():
        if number % 4 == 0:
            spool.Journal.write = torn
        if number % 4 == 1:
            outcomes.track = die
        review(Path.cwd(), Target(), Options(review_id=str(number)))
        recording.drain(Store.local(patience=60))
        os._exit(0)
print(*(os.waitstatus_to_exitcode(os.wait()[1]) for _ in range(20)))
"""


def test_twenty_reviews_at_once_with_some_killed_lose_no_finished_one(store, repo):
    repo.write({"notes.txt": "hello\n"})
    done = subprocess.run(
        [sys.executable, "-c", CROWD], cwd=repo.root, capture_output=True, text=True, check=True
    )
    endings = list(map(int, done.stdout.split()))
    assert set(endings) == {0, -signal.SIGKILL}, done.stderr
    statuses = {int(row.id): row.status for row in read(store, history.page)}
    assert statuses == {n: "passed" if n % 4 else "interrupted" for n in range(20)}
    assert sum(day.by_status["passed"] for day in read(store, figures.days, "")) == 15
    assert spool.waiting(store) == []


def test_a_spool_that_nobody_drains_empties_itself(store, repo):
    for number in range(100):
        record(store, str(number), review())
    repo.review("--quick")
    deadline = time.monotonic() + 60
    while len(spool.waiting(store)) > 1 and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(spool.waiting(store)) <= 1
    assert len(read(store, history.page, size=200)) == 101
