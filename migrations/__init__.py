"""Alembic migrations of the `posterity` schema."""
