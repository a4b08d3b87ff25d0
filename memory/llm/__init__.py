"""Asking a provider's language model, and reading what it answers."""
