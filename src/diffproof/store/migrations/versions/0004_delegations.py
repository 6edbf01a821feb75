"""The jobs that wait for a runner."""

from alembic import op

revision = "0004"
down_revision = "0003"

TABLE = """
CREATE TABLE delegations (
    job TEXT PRIMARY KEY, state TEXT NOT NULL, runner TEXT NOT NULL, runner_id BIGINT NOT NULL,
    run BIGINT NOT NULL, workflow_ref TEXT NOT NULL, private BOOLEAN NOT NULL,
    expires DOUBLE PRECISION NOT NULL, task {bytes} NOT NULL, answer {bytes},
    UNIQUE (runner_id, run)
)"""
BYTES = {"sqlite": "BLOB", "postgresql": "BYTEA"}


def upgrade() -> None:
    op.execute(TABLE.format(bytes=BYTES[op.get_bind().dialect.name]))
