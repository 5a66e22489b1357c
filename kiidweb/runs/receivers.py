"""The models follow the corpus by themselves."""

from typing import Any

from django.dispatch import receiver

from kiidweb.augments.signals import augments_changed
from kiidweb.corpus.models import Changeset
from kiidweb.corpus.signals import funds_changed, labels_changed
from kiidweb.knowledge.signals import knowledge_changed
from kiidweb.runs.services.runs import delete_orphaned_fits, request_refresh
from kiidweb.runs.signals import suggestions_changed
from kiidweb.taxonomy.signals import rules_changed


@receiver(labels_changed)
def after_corrections(changeset: Changeset, **_: Any) -> None:
    if changeset.kind not in (Changeset.Kind.AUTO, Changeset.Kind.WITHDRAW):
        request_refresh(soon=changeset.kind == Changeset.Kind.IMPORT)


@receiver([funds_changed, rules_changed, augments_changed, knowledge_changed])
def after_imports_and_edits(**_: Any) -> None:
    delete_orphaned_fits()
    request_refresh(soon=True)


@receiver([suggestions_changed, rules_changed])
def after_new_models_and_definitions(**_: Any) -> None:
    from kiidweb.runs.definitions.services import request_definitions  # Loads NumPy.

    request_definitions()
