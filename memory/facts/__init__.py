"""Stored facts: their evidence, their history, and what people do to them."""
