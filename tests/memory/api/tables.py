"""Moved to tests/tables.py. Delete this file once nothing imports it."""

from tests.tables import dump, dump_text, rows_under, unchanged, undone

__all__ = ["dump", "dump_text", "rows_under", "unchanged", "undone"]
