"""Conversation summaries and agent summaries, as immutable versions."""
