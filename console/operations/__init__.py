"""Watching, backing up and moving an installation."""
