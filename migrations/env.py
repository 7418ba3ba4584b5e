"""Alembic runs this on the connection, and in the transaction, that the store hands it."""

from alembic import context

from lexiclique.store.schema import VERSION_TABLE, metadata

context.configure(
    context.config.attributes["connection"], target_metadata=metadata, version_table=VERSION_TABLE
)
context.run_migrations()
