from importlib import import_module

from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "kiidweb.runs"

    def ready(self) -> None:
        import_module("kiidweb.runs.receivers")
