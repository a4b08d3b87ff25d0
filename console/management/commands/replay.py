from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from console.serving.database import require_migrated
from memory.models import LedgerBinding
from memory.privacy import binding, ledger
from memory.privacy.replay import replay


class Command(BaseCommand):
    help = "Do again what the ledger has and the database lacks. Every start does this by itself."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--new-ledger", action="store_true", help="the old ledger is lost: go on with this one")

    def handle(self, *, new_ledger: bool, **options: Any) -> None:
        require_migrated()
        try:
            if new_ledger:
                for bound in LedgerBinding.objects.all():
                    binding.require_key(bound)
                binding.renew()
            binding.check()
            self.stdout.write(f"Entries replayed from the ledger: {replay():,}")
        except (ledger.Unreadable, binding.Mismatch) as problem:
            raise CommandError(str(problem)) from None
