"""Storing each kind of row in a locked space. A writer adds and never overwrites, and returns whether it added."""
