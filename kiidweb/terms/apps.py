from importlib import import_module

from django.apps import AppConfig


class TermsConfig(AppConfig):
    name = "kiidweb.terms"

    def ready(self) -> None:
        import_module("kiidweb.terms.receivers")
