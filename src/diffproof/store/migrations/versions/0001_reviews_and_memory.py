"""Reviews with their events, findings and totals; notes; feedback."""

from alembic import op

revision = "0001"
down_revision = None

TABLES = """
CREATE TABLE repositories (
    key TEXT PRIMARY KEY, name TEXT NOT NULL, path TEXT, memory_branch TEXT NOT NULL DEFAULT 'main'
);
CREATE TABLE reviews (
    id TEXT PRIMARY KEY, repository TEXT NOT NULL, started DOUBLE PRECISION NOT NULL,
    status TEXT NOT NULL, interface TEXT NOT NULL, title TEXT NOT NULL, mode TEXT NOT NULL,
    model TEXT, change TEXT, pull_request BIGINT, head TEXT, score DOUBLE PRECISION,
    findings INTEGER, cost_usd DOUBLE PRECISION, seconds DOUBLE PRECISION
);
CREATE INDEX reviews_by_time ON reviews (started, id, repository, status, mode, interface);
CREATE INDEX reviews_by_repository ON reviews (repository, started, id, status, mode, interface);
CREATE INDEX reviews_by_pull_request ON reviews (pull_request, repository);
CREATE TABLE reports (review TEXT PRIMARY KEY, report {bytes} NOT NULL, diff {bytes} NOT NULL);
CREATE TABLE events (
    review TEXT NOT NULL, at BIGINT NOT NULL, kind TEXT NOT NULL, step TEXT NOT NULL,
    detail TEXT NOT NULL, PRIMARY KEY (review, at)
);
CREATE TABLE findings (
    repository TEXT NOT NULL, id TEXT NOT NULL, day TEXT NOT NULL, rule TEXT NOT NULL,
    category TEXT NOT NULL, severity TEXT NOT NULL, path TEXT NOT NULL, title TEXT NOT NULL,
    state TEXT NOT NULL, review TEXT NOT NULL, series TEXT NOT NULL, cause TEXT NOT NULL,
    PRIMARY KEY (repository, id)
);
CREATE INDEX findings_by_series ON findings (repository, series, state);
CREATE TABLE feedback (
    repository TEXT NOT NULL, finding TEXT NOT NULL, verdict TEXT NOT NULL, rule TEXT NOT NULL,
    category TEXT NOT NULL, path TEXT NOT NULL, title TEXT NOT NULL, comment TEXT NOT NULL,
    author TEXT NOT NULL, at DOUBLE PRECISION NOT NULL, PRIMARY KEY (repository, finding)
);
CREATE TABLE daily_reviews (
    day TEXT NOT NULL, repository TEXT NOT NULL, status TEXT NOT NULL, model TEXT NOT NULL,
    reviews BIGINT NOT NULL, seconds DOUBLE PRECISION NOT NULL, output_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, repository, status, model)
) {clustered};
CREATE TABLE daily_spend (
    day TEXT NOT NULL, repository TEXT NOT NULL, model TEXT NOT NULL, stage TEXT NOT NULL,
    calls BIGINT NOT NULL, cache_hits BIGINT NOT NULL, input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL, cost_usd DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (day, repository, model, stage)
) {clustered};
CREATE TABLE daily_findings (
    day TEXT NOT NULL, repository TEXT NOT NULL, rule TEXT NOT NULL, category TEXT NOT NULL,
    open BIGINT NOT NULL, fixed BIGINT NOT NULL, dismissed BIGINT NOT NULL,
    PRIMARY KEY (day, repository, rule, category)
) {clustered};
CREATE TABLE notes (
    number {serial} PRIMARY KEY, repository TEXT NOT NULL, branch TEXT NOT NULL, id TEXT NOT NULL,
    type TEXT NOT NULL, text TEXT NOT NULL, path TEXT, topic TEXT, origin TEXT NOT NULL,
    change TEXT, finding TEXT, held BOOLEAN NOT NULL, contradicts TEXT,
    created DOUBLE PRECISION NOT NULL, used DOUBLE PRECISION NOT NULL, terms TEXT NOT NULL,
    copied_from TEXT
);
CREATE UNIQUE INDEX notes_by_id ON notes (repository, branch, id);
CREATE INDEX notes_by_age ON notes (repository, branch, created);
CREATE INDEX notes_by_topic ON notes (repository, branch, topic);
CREATE INDEX notes_by_finding ON notes (repository, finding, branch);
CREATE INDEX notes_by_change ON notes (repository, change, branch);
CREATE TABLE note_branches (
    repository TEXT NOT NULL, name TEXT NOT NULL, created DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (repository, name)
);
CREATE TABLE note_snapshots (
    repository TEXT NOT NULL, name TEXT NOT NULL, branch TEXT NOT NULL,
    created DOUBLE PRECISION NOT NULL, size INTEGER NOT NULL, notes {bytes} NOT NULL,
    PRIMARY KEY (repository, name)
)"""
SPELLINGS = {
    "sqlite": {"bytes": "BLOB", "serial": "INTEGER", "clustered": "WITHOUT ROWID"},
    "postgresql": {"bytes": "BYTEA", "serial": "SERIAL", "clustered": ""},
}
# A note's terms never change: a note with other text is another row.
FULL_TEXT = {
    "sqlite": [
        """CREATE VIRTUAL TABLE notes_index USING fts5(
            terms, repository, content = notes, content_rowid = number, tokenize = ascii)""",
        """CREATE TRIGGER note_added AFTER INSERT ON notes BEGIN
            INSERT INTO notes_index (rowid, terms, repository)
            VALUES (new.number, new.terms, new.repository); END""",
        """CREATE TRIGGER note_deleted AFTER DELETE ON notes BEGIN
            INSERT INTO notes_index (notes_index, rowid, terms, repository)
            VALUES ('delete', old.number, old.terms, old.repository); END""",
    ],
    "postgresql": [
        """ALTER TABLE notes ADD vector tsvector
            GENERATED ALWAYS AS (array_to_tsvector(string_to_array(terms, ' '))) STORED""",
        "CREATE INDEX notes_index ON notes USING gin (vector) WITH (fastupdate = off)",
    ],
}


def upgrade() -> None:
    dialect = op.get_bind().dialect.name
    for statement in [*TABLES.format_map(SPELLINGS[dialect]).split(";"), *FULL_TEXT[dialect]]:
        op.execute(statement)
