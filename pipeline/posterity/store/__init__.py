"""Postgres and ledger files."""
