"""Open a database and bring its schema up to date. One that we cannot read is left as it is."""

import math
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from diffproof.core.errors import needs_extra
from diffproof.store.access import Store, StoreError

MIGRATIONS = Path(__file__).parent / "migrations"
VERSION_TABLE = "diffproof_version"
MIGRATION_LOCK = 0x64696666  # Any number, as long as every process uses the same one.
URL_FORMS = "Write it as postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH."


def connect(store: Store) -> Engine:
    url = _url(store)
    on_sqlite = url.drivername == "sqlite"
    engine = _sqlite(store, url) if on_sqlite else _postgresql(store, url)
    try:
        _upgrade(engine)
    except (DBAPIError, StoreError):
        engine.dispose()
        raise
    if on_sqlite:
        # Only now is the file known to be ours. If it is busy, a later process makes the switch.
        with suppress(sqlite3.OperationalError), closing(engine.raw_connection()) as raw:
            raw.cursor().execute("PRAGMA journal_mode = WAL")
    return engine


@contextmanager
def transaction(engine: Engine, writes: bool) -> Iterator[Connection]:
    with engine.begin() as db:
        if db.dialect.name == "sqlite":
            # A reader that later writes would fail at once, without waiting for the lock.
            db.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
        yield db


@contextmanager
def explained(store: Store) -> Iterator[None]:
    try:
        yield
    except (DBAPIError, PoolTimeout, sqlite3.Error) as error:
        # The driver's first line. SQLAlchemy's own message quotes the values of the statement.
        reason = str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")
        if "lock" in reason:
            remedy = "Try again when the program that holds it has finished."
        elif "malformed" in reason or "not a database" in reason:
            remedy = "Restore it from a backup, or move it away to start a new one."
        else:
            remedy = "Check that it can be reached and written to."
        problem = f"The store at {address(store)} cannot be used: {reason}."
        raise StoreError(problem, remedy) from error


def address(store: Store) -> str:
    """Without its password."""
    return _url(store).set(query={}).render_as_string().removeprefix("sqlite:///")


def _url(store: Store) -> URL:
    if not store.url:
        return URL.create("sqlite", database=str(store.folder / "diffproof.sqlite"))
    try:
        url = make_url(store.url)
    except (ArgumentError, ValueError):
        raise StoreError("The database URL is not valid.", URL_FORMS) from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise StoreError("The database URL names neither PostgreSQL nor a SQLite file.", URL_FORMS)


def _sqlite(store: Store, url: URL) -> Engine:
    file = Path(url.database or "")
    try:
        if not store.url:
            store.subfolder()
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():
            file.touch(mode=0o600)  # SQLite gives its journal files the same mode.
    except OSError as error:
        raise StoreError(
            f"The store at {file} cannot be made: {error.strerror}.", "Make its folder writable."
        ) from error
    # The driver would begin transactions late, and not at all for a change of schema.
    return create_engine(url, connect_args={"timeout": store.patience, "isolation_level": None})


def _postgresql(store: Store, url: URL) -> Engine:
    own = url.query.get("options", "")
    arguments = {
        "connect_timeout": math.ceil(store.patience),
        "options": f"-c lock_timeout={round(store.patience * 1000)} {own}",
    }
    try:
        return create_engine(url, connect_args=arguments, pool_pre_ping=True)
    except ImportError:
        raise StoreError(*needs_extra("The PostgreSQL driver", "server")) from None


def _upgrade(engine: Engine) -> None:
    # A migration's file name starts with its revision, so Alembic need not be loaded to list them.
    known = sorted(file.name[:4] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))
    with transaction(engine, writes=False) as db:
        if _revision(db, known) == known[-1]:
            return
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with transaction(engine, writes=True) as db:
        if db.dialect.name == "postgresql":
            db.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
        if _revision(db, known) != known[-1]:
            config.attributes["connection"] = db
            command.upgrade(config, "head")


def _revision(db: Connection, known: list[str]) -> str | None:
    if not inspect(db).has_table(VERSION_TABLE):
        return None
    found: str | None = db.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    if found not in known:
        raise StoreError("The store was written by a later release.", "Upgrade diffproof.")
    return found
