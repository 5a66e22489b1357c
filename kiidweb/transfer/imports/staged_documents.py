"""Staging a plan's texts, which stay hidden until the import is published."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache

from django.db import connection
from django.db.models import OuterRef, Subquery
from django.utils import timezone

from kiidweb.core.bulk import insert_rows, turns
from kiidweb.corpus.models import Document, Fund
from kiidweb.readers.language import language_of
from kiidweb.transfer.imports.drafts import ImportPlan, PlannedFund
from kiidweb.transfer.imports.edits import CURRENT_TEXT, Field, FieldEdit
from kiidweb.transfer.imports.sources import Report
from kiidweb.transfer.imports.texts import ImportedText
from kiidweb.transfer.models import Import

FIELDS = ("import_id", "import_key", "fund", "version", "created_at", *ImportedText._fields)


def stage_documents(
    batch: Import, plan: ImportPlan, ids: Mapping[PlannedFund, int], report: Report
) -> list[FieldEdit]:
    """Stage the texts, and return the edits to stored funds. `ids` has each draft's fund id."""
    texts = [(draft, *numbered) for draft in plan.drafts for numbered in _numbered(draft)]
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    detect = cache(language_of)

    def rows() -> Iterator[tuple[object, ...]]:
        for done, (draft, version, text) in enumerate(texts):
            if done % 1000 == 0:
                report(0.3 + 0.7 * done / len(texts), "Writing the texts")
            language = text.language or detect(text.text)
            fund = None if draft.origin else ids[draft]
            yield batch.pk, done, fund, version, now, *text._replace(language=language)

    insert_rows(Document, FIELDS, rows())
    _point_at_newest([ids[draft] for draft in plan.drafts if not draft.origin])

    staged = Document.every.filter(fund=None, import_id=batch.pk)
    waiting = dict(staged.values_list("import_key", "pk"))
    changes: list[FieldEdit] = []
    for key, (draft, _, text) in enumerate(texts):
        if not (fund := draft.origin):
            continue
        document = waiting[key]
        changes.append((Field.DOCUMENT_FUND, document, None, fund.pk))
        if draft.current_texts.get(text.kind) is text:
            old = fund.texts.get(text.kind)
            changes.append((CURRENT_TEXT[text.kind], fund.pk, old.pk if old else None, document))
    return changes


def _numbered(draft: PlannedFund) -> Iterator[tuple[int, ImportedText]]:
    """Yield a fund's new texts with their version numbers, the current one of each kind last."""
    texts = list(draft.texts.values())
    if len(texts) == 1 and not draft.origin:
        yield 1, texts[0]
        return
    current = draft.current_texts
    versions = Counter({t.kind: t.version for t in (draft.origin.versions if draft.origin else ())})
    for text in sorted(texts, key=lambda text: (current.get(text.kind) is text, text.date)):
        versions[text.kind] += 1
        yield versions[text.kind], text


def _point_at_newest(fund_ids: list[int]) -> None:
    newest = Document.objects.filter(fund=OuterRef("pk")).order_by("-version").values("pk")
    pointers = {kind: Subquery(newest.filter(kind=kind)[:1]) for kind in Document.Kind.values}
    for ids in turns(fund_ids):
        Fund.every.filter(pk__in=ids).update(**pointers)
