from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate

from kiidweb.corpus import search_index


class CorpusConfig(AppConfig):
    name = "kiidweb.corpus"

    def ready(self) -> None:
        pre_migrate.connect(search_index.drop, sender=self)
        post_migrate.connect(search_index.create, sender=self)
