"""Runs, and the values that agents keep and hand over."""
