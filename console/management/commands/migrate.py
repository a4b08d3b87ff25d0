from typing import Any

from django.core.management.commands import migrate

from console.serving.database import is_behind, migrating


class Command(migrate.Command):
    """Django's own, for one machine at a time, and never on a newer release's database."""

    def handle(self, *args: Any, **options: Any) -> None:
        with migrating():
            is_behind(options["database"])
            super().handle(*args, **options)
