"""Time recall among 100,000 notes, and the history's queries among 100,000 reviews.

    python benchmarks/memory_speed.py [--url postgresql://...] [--size N]

With --url, give an empty database. Exits 1 if the median of a query misses its goal.
"""

import argparse
import itertools
import os
import random
import statistics
import string
import sys
import tempfile
import time
from collections import Counter, defaultdict

from sqlalchemy import insert

from diffproof.store import figures, history, notes, repositories, schema, search, words
from diffproof.store.access import Store
from diffproof.store.records import DAY, Note, Project, day_of, note_id

NOW = time.time()
PROJECTS = [Project.on_github(f"acme/project-{number}") for number in range(50)]
SHELF = notes.Shelf(PROJECTS[0].key)
chance = random.Random(1)
VOCABULARY = ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(20_000)]
# Zipf's law, without the hundred commonest words, which would be "the" and "src".
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(100, 100 + len(VOCABULARY))))


def some_words(count):
    return chance.choices(VOCABULARY, cum_weights=WEIGHTS, k=count)


def some_path():
    return "src/{}/{}.py".format(*some_words(2))


def fill_notes(db, size):
    """All in one repository, which is the worst case."""
    texts = (" ".join(some_words(25)) for _ in range(size))
    made = (Note(id=note_id(t), text=t, path=some_path(), created=NOW, used=NOW) for t in texts)
    notes.insert_all(db, SHELF, made)


def fill_reviews(db, size):
    """A year of 50 repositories, with the totals that recording them would have left."""
    rows, totals = [], defaultdict(Counter)
    for number in range(size):
        key, started = chance.choice(PROJECTS).key, NOW - 365 * DAY * (1 - number / size)
        status = chance.choices(["passed", "failed", "incomplete"], [75, 24, 1])[0]
        model, rule = f"model-{chance.randrange(3)}", f"tool/rule-{chance.randrange(40)}"
        row = {"id": f"{chance.getrandbits(64):016x}", "repository": key, "started": started}
        rows.append(row | {"status": status, "interface": "server", "title": "", "mode": "simple"})
        today = (day_of(started), key)
        totals[schema.daily_reviews, *today, status, model].update(reviews=1, seconds=20)
        for stage in ("find", "challenge"):
            totals[schema.daily_spend, *today, model, stage].update(calls=1, cost_usd=0.01)
        outcome = chance.choice(["open", "fixed", "dismissed"])
        totals[schema.daily_findings, *today, rule, "correctness"].update([outcome])
    tables = defaultdict(list, {schema.reviews: rows})
    for (table, *key), counts in totals.items():
        named = dict(zip(table.primary_key.columns.keys(), key, strict=True))
        tables[table].append(dict.fromkeys(table.c.keys(), 0) | counts | named)
    for table, values in tables.items():
        db.execute(insert(table), values)
    return rows[size // 10]["id"]


def recall(db, files, symbols):
    cues = words.cues([some_path() for _ in range(files)], some_words(symbols))
    return search.recall(db, SHELF, cues, "branch:work", NOW)


def overview(db, since):
    figures.days(db, None, since)
    figures.outcomes(db, None, since, "category")
    figures.noisiest(db, None, since)
    figures.speeds(db, None, since)
    history.page(db, None, size=10)


def cost(db, since):
    for by in ("day", "repository", "model", "stage"):
        figures.costs(db, None, since, by)


def measure(store, query):
    wall, cpu = [], []
    for _ in range(41):
        started = time.perf_counter(), time.process_time()
        with store.reading() as db:
            query(db)
        wall.append(1000 * (time.perf_counter() - started[0]))
        cpu.append(1000 * (time.process_time() - started[1]))
    return statistics.median(wall), statistics.quantiles(wall, n=20)[-1], statistics.median(cpu)


def main(store, size):
    with store.writing() as db:
        for project in PROJECTS:
            repositories.register(db, project)
        fill_notes(db, size)
        old = fill_reviews(db, size)
        if store.url:
            db.exec_driver_sql("ANALYZE")  # As autovacuum would have by now.
    month, keys = day_of(NOW - 30 * DAY), [project.key for project in PROJECTS[:25]]
    absent = history.Filter(status="needs_human")
    queries = {
        "recall, 3 files and 4 symbols": (20, lambda db: recall(db, 3, 4)),
        "recall, 50 files and 100 symbols": (20, lambda db: recall(db, 50, 100)),
        "search, 3 words": (
            100,
            lambda db: search.search(db, SHELF, " ".join(some_words(3)), NOW, 20),
        ),
        "history, a late page": (100, lambda db: history.page(db, None, before=old)),
        "history, 25 repositories": (100, lambda db: history.page(db, keys)),
        "history, nothing matches": (100, lambda db: history.page(db, keys, absent)),
        "overview, 30 days": (100, lambda db: overview(db, month)),
        "cost, 30 days": (100, lambda db: cost(db, month)),
    }
    print(f"{'milliseconds':34}{'median':>8}{'p95':>8}{'our CPU':>9}{'goal':>6}")
    missed = False
    for name, (goal, query) in queries.items():
        median, slow, cpu = measure(store, query)
        print(f"{name:34}{median:8.1f}{slow:8.1f}{cpu:9.1f}{goal:6}")
        missed |= median > goal
    return int(missed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url")
    parser.add_argument("--size", type=int, default=100_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, XDG_DATA_HOME=home)
        sys.exit(main(Store(given.url), given.size))
