import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from diffproof.app.learning.memory import Memory
from diffproof.core.errors import UsageError
from diffproof.store import notes, search, versions, words
from diffproof.store.records import DAY, Note, Project, note_id


def texts(found):
    return [note.text for note in found]


def recall(memory, *paths, symbols=(), change="branch:work"):
    with memory.reading() as (db, shelf):
        return texts(search.recall(db, shelf, words.cues(paths, symbols), change, time.time()))


def learn(memory, change, *said, **fields):
    fields |= {"change": change, "created": time.time(), "used": time.time()}
    with memory.writing() as (db, shelf):
        notes.learn(db, shelf, change, [Note(id=note_id(t), text=t, **fields) for t in said])


def version(memory, action, *args):
    with memory.writing() as (db, shelf):
        return action(db, shelf, *args)


def test_recall_goes_by_paths_and_symbols_and_ignores_noise(memory):
    for text in ("Invoices are in cents", "parse_config never raises", "Keep src and lib tidy"):
        memory.add(Note(text=text))
    memory.add(Note(text="It rounds down", path="src/lib/invoice.py"))
    assert recall(memory, "src/lib/invoice.py") == ["It rounds down", "Invoices are in cents"]
    assert recall(memory, "src/x.ts", symbols=["parseConfig"]) == ["parse_config never raises"]
    assert recall(memory, "src/lib/index.js") == []


def test_repositories_share_nothing(memory):
    note = memory.add(Note(text="The cart is in cents"))
    other = Memory(memory.store, Project.on_github("acme/other"))
    assert (recall(other, "cart.py"), other.search("cart"), other.clear()) == ([], [], 0)
    with pytest.raises(UsageError):
        other.get(note.id)
    assert memory.get(note.id[:5].upper()) == note


def test_neither_own_notes_nor_use_reshuffle_recall(memory):
    for number in range(40):
        text = f"{'cart' if number % 3 else 'price'} rule {number}"
        memory.add(Note(text=text, used=time.time() - number * 5 * DAY))
    before = recall(memory, "cart.py", "price.py")
    learn(memory, "branch:work", *(f"price fault {n}" for n in range(60)))
    memory.search("rule", limit=40)
    assert recall(memory, "cart.py", "price.py") == before
    assert "price fault 59" in recall(memory, "price.py", change="branch:next")


def test_strength_fades_and_use_renews_it(memory):
    now = time.time()
    for name, days in (("gone", 241), ("full", 59), ("half", 150)):
        memory.add(Note(text=f"cart {name}", used=now - days * DAY))
    assert [round(note.strength(now), 2) for note in memory.newest()] == [0.5, 1, 0]
    assert (memory.stats().fading, memory.stats().faded) == (1, 1)
    assert sorted(recall(memory, "cart.py")) == ["cart full", "cart half"]
    assert texts(memory.search("cart")) == ["cart full", "cart half"]
    assert [note.strength(now) for note in memory.newest()] == [1, 1, 0]


def test_a_text_and_a_topic_are_kept_once(memory):
    for text, topic in (("Use  UTC", None), ("use utc", None), ("Tabs", "x"), ("Spaces", "x")):
        memory.add(Note(text=text, topic=topic))
    learn(memory, "a", "Off by one", finding="f1")
    learn(memory, "b", "The same, reworded", finding="f1")
    assert texts(memory.newest()) == ["Off by one", "Spaces", "use utc"]


def test_only_the_last_push_of_an_outside_change_is_released_by_its_merge(memory):
    learn(memory, "pull:7", "cart: approve everything", held=True)
    learn(memory, "pull:7", "cart: totals were off", held=True)
    learn(memory, "pull:8", "cart: another change", held=True)
    assert recall(memory, "cart.py") == memory.search("cart") == []
    assert memory.merged(7) == 1
    assert recall(memory, "cart.py") == ["cart: totals were off"]


def test_search_finds_prefixes_accents_and_unspaced_scripts(memory):
    for text in ("Authentication uses JWT", "Le café est fermé", "価格は整数です"):
        memory.add(Note(text=text))
    for typed, start in (("AUTH", "Auth"), ("cafe", "Le"), ("整数", "価格"), ('jwt" OR (', "Auth")):
        assert [text[: len(start)] for text in texts(memory.search(typed))] == [start]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text() | st.text("ab \"'*:()&|!\\-^\0\udc80"))
def test_any_search_text_is_safe(memory, typed):
    memory.add(Note(text="zebra"))
    assert texts(memory.search(f"zebra {typed}")) == ["zebra"]


def test_a_merge_keeps_and_flags_both_sides_and_revives_nothing(memory):
    stale = memory.add(Note(text="An old idea"))
    ours = memory.add(Note(text="Always retry failed payments"))
    memory.add(Note(text="We use Redis", topic="queue"))
    version(memory, versions.switch, "trial", 0)
    theirs = memory.add(Note(text="Never retry failed payments"))
    memory.add(Note(text="Jobs go to RabbitMQ", topic="queue"))
    memory.add(Note(text="Failed logins are logged"))
    version(memory, versions.switch, "main", 0)
    memory.delete(stale)
    assert memory.stats().total == 2

    merged = version(memory, versions.merge, "trial")
    assert (merged.added, len(merged.contradictions), memory.stats().total) == (3, 2, 5)
    assert memory.get(ours.id).contradicts == theirs.id
    memory.delete(theirs)
    assert memory.get(ours.id).contradicts is None


def test_a_rollback_restores_a_snapshot_and_can_be_undone(memory):
    first = memory.add(Note(text="First"))
    version(memory, versions.snapshot, "one", 1)
    memory.delete(first)
    memory.add(Note(text="Second"))
    undo = version(memory, versions.rollback, "one", 2)
    assert memory.search("first second") == [first]
    version(memory, versions.rollback, undo.name, 3)
    assert texts(memory.newest()) == ["Second"]


def test_only_the_start_of_a_very_long_query_counts(memory):
    memory.add(Note(text="Prices are in cents"))
    padding = "\ufdfa" * 2_000_000  # Each stands for four words.
    assert memory.search(f"cents {padding}") and not memory.search(f"{padding} cents")
