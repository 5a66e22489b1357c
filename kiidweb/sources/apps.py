from importlib import import_module

from django.apps import AppConfig


class SourcesConfig(AppConfig):
    name = "kiidweb.sources"

    def ready(self) -> None:
        import_module("kiidweb.sources.receivers")
