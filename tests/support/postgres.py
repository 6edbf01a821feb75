"""A real PostgreSQL with pgvector, on a socket in a folder of its own.

Import the fixtures into a conftest.py. `postgres_url` is an empty database for one test; `postgres`
is the server, one for each test process.
"""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

PROGRAMS = Path(__file__).parents[2] / ".tools/postgres/bin"
# PostgreSQL refuses to run as root, and another account may not be able to enter this checkout.
AS_USER = ["unshare", "--map-user=65534", "--map-group=65534"] if os.geteuid() == 0 else []


class Postgres:
    def __init__(self):
        # Not under pytest's folder: the path of a socket is short, and only its owner may enter.
        self.folder = Path(tempfile.mkdtemp(prefix="diffproof-pg-", dir="/tmp"))
        self._numbers = itertools.count()

    def __enter__(self):
        self._run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        settings = f"-k {self.folder} -p 5432 -c listen_addresses= -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "-l", "log", "-o", settings)

    def stop(self):
        """As a crash would."""
        self._run("pg_ctl", "stop", "--wait", "-m", "immediate")

    def url(self, database="postgres"):
        return f"postgresql://test@/{database}?host={self.folder}&port=5432"

    @contextmanager
    def database(self):
        """The URL of a new one."""
        name = f"test{next(self._numbers)}"
        self._execute(f"CREATE DATABASE {name}")
        yield self.url(name)
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as db:
            db.execute(statement)

    def _run(self, program, *args):
        done = subprocess.run(
            [*AS_USER, PROGRAMS / program, "-D", "data", *args],
            cwd=self.folder,
            env={"PATH": os.defpath},
            capture_output=True,
            check=False,
        )
        assert not done.returncode, done.stdout + done.stderr


@pytest.fixture(scope="session")
def postgres():
    if not (PROGRAMS / "postgres").exists():
        pytest.skip("PostgreSQL is not installed; run scripts/ci/postgres.sh")
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    with postgres.database() as url:
        yield url
