"""Alembic's entry point. `posterity migrate` hands it a connection that is already in a transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table_schema="posterity")
context.run_migrations()
