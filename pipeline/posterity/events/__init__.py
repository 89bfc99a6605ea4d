"""Bytes and files to columns."""
