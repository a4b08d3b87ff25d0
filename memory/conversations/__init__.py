"""Storing and reading messages, and the sessions that they arrive in."""
