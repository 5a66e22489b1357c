from importlib import import_module

from django.apps import AppConfig


class ReviewConfig(AppConfig):
    name = "kiidweb.review"

    def ready(self) -> None:
        import_module("kiidweb.review.receivers")
