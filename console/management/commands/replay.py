from typing import Any

from django.core.management import BaseCommand, CommandError

from memory.privacy import ledger
from memory.privacy.replay import replay


class Command(BaseCommand):
    help = "Do again what the ledger has and the database lacks. Every start does this by itself."
    requires_system_checks = ()

    def handle(self, **options: Any) -> None:
        try:
            self.stdout.write(f"Entries replayed from the ledger: {replay():,}")
        except ledger.Unreadable as problem:
            raise CommandError(str(problem)) from None
