"""Alembic runs this with the connection that `connecting` hands it, inside one transaction."""

from alembic import context

from diffproof.store.connecting import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    version_table=VERSION_TABLE,
    transactional_ddl=True,
)
context.run_migrations()
