from typing import Any

from django.core.management import CommandParser

from console.management.base import ProcessCommand
from console.serving import web
from console.serving.address import Address


class Command(ProcessCommand):
    help = "Run the web server alone."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        Address.add_arguments(parser)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        web.run(Address(host, port))
