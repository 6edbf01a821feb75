"""The server's inbox, jobs, tenants, sessions, audit log and spending."""

from alembic import op

revision = "0002"
down_revision = "0001"

TABLES = """
CREATE TABLE inbox (
    digest TEXT PRIMARY KEY, delivery TEXT NOT NULL, event TEXT NOT NULL,
    received DOUBLE PRECISION NOT NULL, body {bytes}
);
CREATE INDEX inbox_waiting ON inbox (received) WHERE body IS NOT NULL;
CREATE INDEX inbox_by_time ON inbox (received);
CREATE TABLE jobs (
    id TEXT PRIMARY KEY, kind TEXT NOT NULL, state TEXT NOT NULL, repository TEXT NOT NULL,
    installation BIGINT NOT NULL, series TEXT, head TEXT, correlation TEXT NOT NULL,
    created DOUBLE PRECISION NOT NULL, due DOUBLE PRECISION, workflow TEXT,
    dispatched DOUBLE PRECISION, admitted DOUBLE PRECISION, attempts INTEGER NOT NULL,
    expires DOUBLE PRECISION, detail TEXT NOT NULL, url TEXT NOT NULL, decision TEXT,
    decided_by TEXT, decided_at DOUBLE PRECISION, note TEXT, request {bytes}, result {bytes}
);
CREATE INDEX jobs_due ON jobs (due) WHERE due IS NOT NULL;
CREATE INDEX jobs_dispatched ON jobs (workflow) WHERE workflow IS NOT NULL;
CREATE INDEX jobs_by_admission ON jobs (admitted);
CREATE INDEX jobs_by_series ON jobs (series, created);
CREATE INDEX jobs_by_state ON jobs (state, created);
CREATE INDEX jobs_by_kind ON jobs (kind, created);
CREATE TABLE workers (id TEXT PRIMARY KEY, seen DOUBLE PRECISION NOT NULL);
CREATE TABLE installations (
    id BIGINT PRIMARY KEY, account TEXT NOT NULL, suspended BOOLEAN NOT NULL
);
CREATE TABLE hosted (
    key TEXT PRIMARY KEY, name TEXT NOT NULL, installation BIGINT NOT NULL,
    since DOUBLE PRECISION NOT NULL
);
CREATE INDEX hosted_by_installation ON hosted (installation);
CREATE TABLE policies (
    installation BIGINT NOT NULL, repository TEXT NOT NULL, policy TEXT NOT NULL,
    PRIMARY KEY (installation, repository)
);
CREATE TABLE secrets (
    installation BIGINT NOT NULL, repository TEXT NOT NULL, name TEXT NOT NULL,
    sealed {bytes} NOT NULL, PRIMARY KEY (installation, repository, name)
);
CREATE TABLE sessions (
    digest TEXT PRIMARY KEY, expires DOUBLE PRECISION NOT NULL, sealed {bytes} NOT NULL
);
CREATE TABLE audit (
    number {serial} PRIMARY KEY, at DOUBLE PRECISION NOT NULL, actor TEXT NOT NULL,
    action TEXT NOT NULL, repository TEXT NOT NULL, subject TEXT NOT NULL, detail TEXT NOT NULL
);
CREATE INDEX audit_by_repository ON audit (repository, number);
CREATE TABLE spending (
    account TEXT NOT NULL, day TEXT NOT NULL, micros BIGINT NOT NULL, PRIMARY KEY (account, day)
)"""
SPELLINGS = {
    "sqlite": {"bytes": "BLOB", "serial": "INTEGER"},
    "postgresql": {"bytes": "BYTEA", "serial": "BIGSERIAL"},
}


def upgrade() -> None:
    for statement in TABLES.format_map(SPELLINGS[op.get_bind().dialect.name]).split(";"):
        op.execute(statement)
