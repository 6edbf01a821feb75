"""GitHub's ids for repositories, and full-text indexes that follow a change of key."""

from alembic import op

revision = "0005"
down_revision = "0004"

TABLE = """
CREATE TABLE identities (
    id BIGINT NOT NULL, owner BIGINT NOT NULL, key TEXT NOT NULL UNIQUE,
    since DOUBLE PRECISION NOT NULL, PRIMARY KEY (id, owner)
)"""
TRIGGER = """
CREATE TRIGGER {name} AFTER UPDATE OF repository ON {table} BEGIN
    INSERT INTO {index} ({index}, rowid, terms, repository)
    VALUES ('delete', old.number, old.terms, old.repository);
    INSERT INTO {index} (rowid, terms, repository)
    VALUES (new.number, new.terms, new.repository); END"""


def upgrade() -> None:
    op.execute(TABLE)
    if op.get_bind().dialect.name == "sqlite":
        op.execute(TRIGGER.format(name="note_moved", table="notes", index="notes_index"))
        op.execute(TRIGGER.format(name="passage_moved", table="code_passages", index="code_index"))
