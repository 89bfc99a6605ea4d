"""Folding history, and checking the stored ledger against it."""
