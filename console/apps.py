from importlib import import_module

from django.apps import AppConfig


class ConsoleConfig(AppConfig):
    name = "console"

    def ready(self) -> None:
        # Tasks are published through the current Celery app, so ours must exist in every process.
        import_module("console.celery")
