"""The code index."""

from alembic import op

revision = "0003"
down_revision = "0002"

TABLES = """
CREATE TABLE code_files (
    repository TEXT NOT NULL, path TEXT NOT NULL, blob TEXT NOT NULL, policy TEXT NOT NULL,
    PRIMARY KEY (repository, path)
);
CREATE TABLE code_passages (
    number {serial} PRIMARY KEY, repository TEXT NOT NULL, path TEXT NOT NULL,
    line INTEGER NOT NULL, end_line INTEGER NOT NULL, symbol TEXT NOT NULL, digest TEXT NOT NULL,
    size INTEGER NOT NULL, model TEXT NOT NULL, terms TEXT NOT NULL, embedding {floats}
);
CREATE INDEX code_passages_by_path ON code_passages (repository, path);
CREATE INDEX code_passages_by_model ON code_passages (repository, model)"""
SPELLINGS = {
    "sqlite": {"serial": "INTEGER", "floats": "BLOB"},
    # Not pgvector's own type: the store must open on a server that lacks the extension.
    "postgresql": {"serial": "BIGSERIAL", "floats": "REAL[]"},
}
FULL_TEXT = {
    "sqlite": [
        """CREATE VIRTUAL TABLE code_index USING fts5(
            terms, repository, content = code_passages, content_rowid = number, tokenize = ascii,
            detail = column, columnsize = 0)""",
        """CREATE TRIGGER passage_added AFTER INSERT ON code_passages BEGIN
            INSERT INTO code_index (rowid, terms, repository)
            VALUES (new.number, new.terms, new.repository); END""",
        """CREATE TRIGGER passage_deleted AFTER DELETE ON code_passages BEGIN
            INSERT INTO code_index (code_index, rowid, terms, repository)
            VALUES ('delete', old.number, old.terms, old.repository); END""",
    ],
    "postgresql": [
        """ALTER TABLE code_passages ADD lexemes tsvector
            GENERATED ALWAYS AS (array_to_tsvector(string_to_array(terms, ' '))) STORED""",
        "CREATE INDEX code_index ON code_passages USING gin (lexemes) WITH (fastupdate = off)",
    ],
}


def upgrade() -> None:
    dialect = op.get_bind().dialect.name
    for statement in [*TABLES.format_map(SPELLINGS[dialect]).split(";"), *FULL_TEXT[dialect]]:
        op.execute(statement)
