"""Made-up notes and history, to fill a store with."""

import itertools
import random
import string
import time
from collections import Counter, defaultdict

from sqlalchemy import insert

from diffproof.store import notes, repositories, schema
from diffproof.store.records import DAY, Note, Project, day_of, note_id

NOW = time.time()
PROJECTS = [Project.on_github(f"acme/project-{number}") for number in range(50)]
chance = random.Random(1)
VOCABULARY = ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(20_000)]
# Zipf's law, without the hundred commonest words, which would be "the" and "src".
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(100, 100 + len(VOCABULARY))))


def some_words(count):
    return chance.choices(VOCABULARY, cum_weights=WEIGHTS, k=count)


def some_path():
    return "src/{}/{}.py".format(*some_words(2))


def fill_notes(store, project, count):
    """Gives their shelf."""
    texts, shelf = (" ".join(some_words(25)) for _ in range(count)), notes.Shelf(project.key)
    made = (Note(id=note_id(t), text=t, path=some_path(), created=NOW, used=NOW) for t in texts)
    with store.writing() as db:
        repositories.register(db, project)
        notes.insert_all(db, shelf, made)
        if store.url:
            db.exec_driver_sql("ANALYZE")  # As autovacuum would have by now.
    return shelf


def fill_reviews(store, size):
    """A year of 50 repositories, with the totals that recording leaves. Gives an old id."""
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
    with store.writing() as db:
        for project in PROJECTS:
            repositories.register(db, project)
        for table, values in tables.items():
            db.execute(insert(table), values)
    return rows[size // 10]["id"]
