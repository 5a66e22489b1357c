from typing import Any

from django.dispatch import receiver

from kiidweb.corpus.signals import funds_changed
from kiidweb.terms.models import Term
from kiidweb.terms.services.glossary import request_indexing


@receiver(funds_changed)
def after_new_texts(**_: Any) -> None:
    if Term.objects.exists():
        request_indexing()
