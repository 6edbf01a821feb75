from contextlib import closing

from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine

from diffproof.app.learning.memory import Memory
from diffproof.store import code, code_search, connecting, history, identities, jobs, recording
from diffproof.store.code import Place, Version
from diffproof.store.jobs import Job
from diffproof.store.records import Begun, Note, Project
from diffproof.store.repositories import listed, register
from diffproof.store.schema import metadata
from diffproof.store.spool import Journal

SHOP, STORE = Project.on_github("acme/shop"), Project.on_github("acme/store")


def test_no_table_is_left_behind():
    scoped = {table for table in metadata.tables.values() if "repository" in table.c}
    assert scoped == set(identities.SCOPED)


def test_what_the_last_schema_indexed_is_found_under_a_new_name_alone(store):
    store.subfolder()
    old, config = create_engine(connecting._url(store)), Config()
    config.set_main_option("script_location", str(connecting.MIGRATIONS))
    place = Place("prices.py", 1, 2, "total", "digest")
    with old.begin() as db:
        config.attributes["connection"] = db
        command.upgrade(config, "0004")
        register(db, SHOP)
        code.put(db, SHOP.key, {place.path: Version("a", "b")}, {place: code.terms(place, "sum")})
    old.dispose()
    Memory(store, SHOP).add(Note(text="Prices are in cents"))
    with store.writing() as db:
        identities.move(db, SHOP.key, STORE)
    for project, count in ((SHOP, 0), (STORE, 1)):
        assert len(Memory(store, project).search("cents", 5)) == count
        with store.reading() as db:
            assert len(code_search.by_words(db, project.key, "total", 5)) == count


def test_a_review_that_began_before_a_rename_is_recorded_under_the_new_name(store):
    job = Job(id="1", kind="pull", repository=SHOP.key, installation=1, correlation="", created=1)
    begun = Begun(id="1", at=2, project=SHOP, interface="server", title="", mode="", change="")
    with store.writing() as db:
        jobs.add(db, job)
        jobs.announce(db, job, SHOP, title="", mode="")
        identities.move(db, SHOP.key, STORE)
    with closing(Journal(store, begun)):
        recording.drain(store)
    with store.reading() as db:
        assert history.summary(db, [STORE.key], "1").status == "running"
        assert listed(db, None) == [STORE]
