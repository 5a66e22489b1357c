from importlib import import_module

from django.apps import AppConfig


class ReleasesConfig(AppConfig):
    name = "kiidweb.releases"

    def ready(self) -> None:
        import_module("kiidweb.releases.receivers")
