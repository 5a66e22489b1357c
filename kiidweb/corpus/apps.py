from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate

from kiidweb.corpus import search_index
from kiidweb.corpus.census import triggers


class CorpusConfig(AppConfig):
    name = "kiidweb.corpus"

    def ready(self) -> None:
        for derived in (search_index, triggers):
            pre_migrate.connect(derived.drop, sender=self)
            post_migrate.connect(derived.create, sender=self)
