"""Project memory, with all the notes in one repository, which is the worst case."""

from contextlib import closing
from functools import partial

from made_up import NOW, VOCABULARY, fill_notes, some_path, some_words
from timing import called, middle

from diffproof.store import repositories, search, words
from diffproof.store.access import Store
from subjects.server import database

SIZES = (1_000, 10_000, 100_000)
RECALLS = {"3 files and 4 symbols": (3, 4), "50 files and 100 symbols": (50, 100)}
COMMANDS = {
    "memory list": "There are more",
    f"memory search {VOCABULARY[0]}": VOCABULARY[0],
    "memory add Prices are in cents": r"\b[0-9a-f]{12}\b",
}


def notes(bench):
    def recall(files, symbols):
        cues = words.cues([some_path() for _ in range(files)], some_words(symbols))
        with store.reading() as db:
            return search.recall(db, shelf, cues, "branch:work", NOW)

    bench.run("memory", "add", "The first note", says="")
    with closing(Store()) as store, store.reading() as db:
        (project,) = repositories.listed(db, None)
    rows, had = {}, 0
    with database(bench) as url, closing(Store(url)) as store:
        for size in SIZES:
            shelf, had = fill_notes(store, project, size - had), size
            for name, cues in RECALLS.items():
                timing = middle([called(partial(recall, *cues)) for _ in range(21)])
                rows.setdefault(f"Recall for {name}", {})[size] = timing
            for command, says in {} if url else COMMANDS.items():
                timing = bench.repeated(bench.run, *command.split(), says=says)
                rows.setdefault(f"`{' '.join(command.split()[:2])}`", {})[size] = timing
    for name, timings in rows.items():
        bench.row(name, "notes", timings)
