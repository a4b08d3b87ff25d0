"""Brings the database up to date before a command uses it."""

import fcntl

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor


def migrate() -> None:
    # `createkey` is often run while `serve` is still starting, and only one of them may create the tables.
    with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            executor = MigrationExecutor(connection)
        except DatabaseError as error:
            raise CommandError(f"Cannot open the database. Check DATABASE_URL and MEMORY_DATA_DIR: {error}") from None
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)
