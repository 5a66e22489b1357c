"""Edits stored the names of model fields, and work by hand was told only by its traces."""

from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef, Subquery
from stdnum import isin

FIELDS = {
    "fund.state": "fund state, v1",
    "fund.name": "fund name, v1",
    "fund.house": "house, v1",
    "fund.split": "stated fold, v1",
    "fund.group": "fold group, v1",
    "fund.fold": "fold, v1",
    "fund.policy": "current policy, v1",
    "fund.excerpt": "current excerpt, v1",
    "shareclass.fund": "fund of share class, v1",
    "shareclass.name": "share class name, v1",
    "shareclass.isin": "isin, v1",
    "document.fund": "fund of document, v1",
}


def rename_fields(apps: Any, schema_editor: Any) -> None:
    for old, new in FIELDS.items():
        apps.get_model("transfer", "Edit").objects.filter(field=old).update(field=new)


def reread_drafts(apps: Any, schema_editor: Any) -> None:
    """What a draft's PDFs said is only a copy."""
    drafts = apps.get_model("transfer", "Import").objects.filter(state="draft")
    drafts.update(extracts="")


def mark_corrections(apps: Any, schema_editor: Any) -> None:
    """A correction did not say what it changed, so name and house both count as the person's."""
    corrections = apps.get_model("corpus", "Document").objects.filter(
        fund=OuterRef("pk"), created_by__isnull=False
    ).order_by("-created_at")
    by = Subquery(corrections.values("created_by")[:1])
    apps.get_model("corpus", "Fund").every.filter(Exists(corrections), corrected_at=None).update(
        name_by=by, house_by=by, corrected_at=Subquery(corrections.values("created_at")[:1])
    )


def trace_splits(apps: Any, schema_editor: Any) -> None:
    """A fund that no import brought was split off by hand, with copies of its parent's texts."""
    Fund, Document = apps.get_model("corpus", "Fund"), apps.get_model("corpus", "Document")
    Regrouping, Import = apps.get_model("corpus", "Regrouping"), apps.get_model("transfer", "Import")
    events = apps.get_model("corpus", "LabelEvent").every.filter(changeset__kind="split")
    brought = apps.get_model("transfer", "Edit").objects.filter(field=FIELDS["fund.state"])
    strays = Fund.every.exclude(pk__in=brought.values("row")).exclude(state="staged")
    for fund in strays.filter(taken_in=None).order_by("pk"):
        first = Document.objects.filter(fund=fund).order_by("created_at").first()
        originals = Document.objects.filter(
            digest=first.digest, created_at=first.created_at, fund__lt=fund.pk
        ) if first else Document.objects.none()
        original = originals.filter(fund__house=fund.house).first() or originals.first()
        last_import = Import.objects.filter(state="applied", holder__lt=fund.pk).order_by("holder").last()
        if original and last_import:
            copy = events.filter(fund=fund).first()
            Regrouping.objects.create(
                kind="split",
                source_id=original.fund_id,
                target=fund,
                share_classes=list(fund.share_classes.values_list("pk", flat=True)),
                changeset=copy and copy.changeset,
                by=copy and copy.changeset.by,
                at=copy.changeset.at if copy else last_import.applied_at + timedelta(milliseconds=1),
            )


def fill_isins(apps: Any, schema_editor: Any) -> None:
    ShareClass = apps.get_model("corpus", "ShareClass")
    candidates = ShareClass.objects.filter(isin="", code__regex=r"^[A-Za-z]{2}[A-Za-z0-9]{9}[0-9]$")
    filled = [
        ShareClass(pk=pk, isin=code.upper())
        for pk, code in candidates.values_list("pk", "code")
        if isin.is_valid(code)
    ]
    ShareClass.objects.bulk_update(filled, ["isin"], batch_size=500)


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0006_attributes_and_regroupings"),
        ("transfer", "0002_remembered_sources_and_conflicts"),
    ]

    operations = [
        migrations.RunPython(step)
        for step in (rename_fields, reread_drafts, mark_corrections, trace_splits, fill_isins)
    ]
