"""Brings the database up to date before a command uses it."""

import fcntl
import subprocess
import sys

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from memory.privacy import ledger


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


def replay_ledger() -> None:
    try:
        behind = any(True for _ in ledger.missing())
    except ledger.Unreadable as problem:
        raise CommandError(str(problem)) from None
    except (DatabaseError, OSError) as error:
        raise CommandError(f"Cannot compare the database with the ledger. Has `migrate` been run? {error}") from None
    finally:
        # The web server forks, and must not inherit a connection.
        connection.close()
        if connection.vendor == "postgresql":
            connection.close_pool()  # type: ignore[attr-defined]
    # In a process of its own, so that this one holds neither the services' code nor their threads.
    if behind and subprocess.run([sys.executable, sys.argv[0], "replay"], check=False).returncode:
        raise CommandError(
            "The ledger could not be replayed, and erased data may be in the database. Nothing was started."
        )
