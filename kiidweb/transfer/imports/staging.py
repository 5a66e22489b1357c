"""Write a plan's rows where nobody sees them.

New funds are staged. What a stored fund gains waits on one more staged fund, the holder, with an
edit that will move it over.
"""

from collections.abc import Iterator, Mapping
from functools import cache

from django.db import connection
from django.db.models import OuterRef, Subquery
from django.utils import timezone

from kiidweb.core.bulk import batches, delete_rows, insert_rows
from kiidweb.corpus.models import Changeset, Document, Fund, ShareClass
from kiidweb.corpus.services.documents import copy_documents
from kiidweb.corpus.services.labels import Decision, discard_labels
from kiidweb.readers.language import language_of
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.transfer.imports import edits
from kiidweb.transfer.imports.drafts import Draft, Proposal
from kiidweb.transfer.imports.edits import Change
from kiidweb.transfer.imports.folds import Place, deal
from kiidweb.transfer.imports.plans import Plan
from kiidweb.transfer.imports.sources import Report
from kiidweb.transfer.imports.stored import StoredFund, StoredLabel
from kiidweb.transfer.models import Edit, Import

STAGED = Fund.State.STAGED
# A fund takes dozens of rows with it, and the desk waits while they go.
FUNDS_PER_DELETE = 250


def clear_away() -> None:
    """Delete what an undo hid, or a stopped import left. Only one of those runs at a time."""
    for changeset in Changeset.objects.filter(
        kind=Changeset.Kind.IMPORT, state=Changeset.State.STAGED
    ):
        discard_labels(changeset=changeset)
    delete_rows(Edit.objects.exclude(batch__state=Import.State.APPLIED))
    for ids in batches(_staged_ids(), FUNDS_PER_DELETE):
        Fund.every.filter(pk__in=ids).delete()


def stage_funds(batch: Import, plan: Plan, report: Report) -> dict[Draft, int]:
    """Returns each draft's fund id."""
    report(0, "Dealing the folds")
    places = deal(plan)
    names = _names(plan)
    report(0.15, "Writing the funds")
    new = [draft for draft in plan.drafts if draft.is_new]
    insert_rows(
        Fund,
        ("state", "name", "house", "stated_fold", "group", "fold"),
        ((STAGED.value, names[draft], draft.final_house, *places[draft]) for draft in new),
    )
    ids = {draft: draft.origin.pk for draft in plan.drafts if draft.origin}
    ids |= zip(new, _staged_ids(), strict=True)
    holder = batch.holder = Fund.every.create(state=STAGED).pk
    homes = {draft: pk if draft.is_new else holder for draft, pk in ids.items()}

    edits.stage(batch, _fund_changes(ids, names, places))
    edits.stage(batch, _stage_share_classes(plan, ids, homes, holder))
    edits.stage(batch, _stage_documents(plan, ids, homes, holder, report))
    return ids


def decisions(plan: Plan, ids: Mapping[Draft, int]) -> Iterator[Decision]:
    """The labels to write, once the plan's taxonomies are staged."""
    taxonomy_ids = dict(Taxonomy.objects.values_list("key", "pk"))
    for draft in plan.drafts:
        stored = draft.origin.labels if draft.origin else {}
        inherited = stored if draft.splits_off else {}
        labels: dict[str, StoredLabel | Proposal] = {**inherited, **plan.changed_labels(draft)}
        for key, label in labels.items():
            seen = 0 if draft.is_new else stored.get(key, StoredLabel()).revision
            if label.category:
                yield Decision(ids[draft], taxonomy_ids[key], label.category, seen, label.source)


def _staged_ids() -> list[int]:
    return list(Fund.every.filter(state=STAGED).order_by("pk").values_list("pk", flat=True))


def _names(plan: Plan) -> dict[Draft, str]:
    """A stored fund is renamed only if its share classes come, go or are renamed."""
    listed = {entry.share_class for entry in plan.entries}
    split_up = {draft.origin for draft in plan.drafts if draft.splits_off}
    names = {}
    for draft in plan.drafts:
        fund = None if draft.is_new else draft.origin
        same = all(e.share_class and e.name == e.share_class.name for e in draft.entries)
        if fund and same and fund not in split_up:
            names[draft] = fund.name
        else:
            others = [c.name for c in fund.classes if c not in listed] if fund else []
            names[draft] = draft.name_with(others)
    return names


def _fund_changes(
    ids: Mapping[Draft, int],
    names: Mapping[Draft, str],
    places: Mapping[Draft | StoredFund, Place],
) -> Iterator[Change]:
    for placed, place in places.items():
        draft = placed if isinstance(placed, Draft) else Draft(placed)
        fund = draft.origin
        if fund is None or draft.splits_off:
            yield "fund.state", ids[draft], STAGED, fund.state if fund else Fund.State.LIVE
            continue
        yield "fund.name", fund.pk, fund.name, names.get(draft, fund.name)
        yield "fund.house", fund.pk, fund.house, draft.final_house
        for field, value in place._asdict().items():
            yield f"fund.{field}", fund.pk, getattr(fund, field), value


def _stage_share_classes(
    plan: Plan, ids: Mapping[Draft, int], homes: Mapping[Draft, int], holder: int
) -> list[Change]:
    drafts = {entry: draft for draft in plan.drafts for entry in draft.entries}
    new = [entry for entry in plan.entries if not entry.share_class]
    insert_rows(
        ShareClass,
        ("fund", "code", "name", "isin"),
        ((homes[drafts[entry]], entry.record.id, entry.name, entry.record.isin) for entry in new),
    )
    waiting = dict(ShareClass.objects.filter(fund=holder).values_list("code", "pk"))
    changes: list[Change] = []
    for entry, draft in drafts.items():
        if known := entry.share_class:
            isin = entry.record.isin if entry.record.isin != known.code else ""
            changes += [
                ("shareclass.fund", known.pk, known.fund.pk, ids[draft]),
                ("shareclass.name", known.pk, known.name, entry.name),
                ("shareclass.isin", known.pk, known.isin, isin or known.isin),
            ]
        elif not draft.is_new:
            changes.append(("shareclass.fund", waiting[entry.record.id], holder, ids[draft]))
    return changes


def _stage_documents(
    plan: Plan, ids: Mapping[Draft, int], homes: Mapping[Draft, int], holder: int, report: Report
) -> list[Change]:
    for draft in plan.drafts:
        if draft.origin and draft.splits_off:
            _inherit_texts(draft, draft.origin, ids[draft])

    texts = [(d, kind, record) for d in plan.drafts for kind, record in d.new_texts.items()]
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    detect = cache(language_of)

    def rows() -> Iterator[tuple[object, ...]]:
        for done, (draft, kind, record) in enumerate(texts):
            report(0.3 + 0.7 * done / len(texts), "Writing the texts")
            old = draft.origin.texts.get(kind) if draft.origin else None
            text = record.texts[kind]
            yield (
                *(homes[draft], kind, old.version + 1 if old else 1, draft.digests[kind], text),
                *(record.language or detect(text), record.original, record.page, now),
            )

    fields = ("fund", "kind", "version", "digest", "text")
    insert_rows(Document, (*fields, "language", "original", "page", "created_at"), rows())
    _point_at_newest([pk for draft, pk in ids.items() if draft.is_new])

    waiting = Document.objects.filter(fund=holder).order_by("pk").values_list("pk", flat=True)
    updates = [
        (draft.origin, kind) for draft, kind, _ in texts if draft.origin and not draft.is_new
    ]
    changes: list[Change] = []
    for (fund, kind), document in zip(updates, waiting, strict=True):
        old = fund.texts.get(kind)
        changes.append(("document.fund", document, holder, fund.pk))
        changes.append((f"fund.{kind}", fund.pk, old.pk if old else None, document))
    return changes


def _inherit_texts(draft: Draft, parent: StoredFund, fund_id: int) -> None:
    copy_documents(Fund.every.get(pk=parent.pk), Fund.every.get(pk=fund_id))
    if parent.texts.keys() & draft.new_texts.keys():
        Fund.every.filter(pk=fund_id).update(changed_at=timezone.now())


def _point_at_newest(fund_ids: list[int]) -> None:
    newest = Document.objects.filter(fund=OuterRef("pk")).order_by("-version").values("pk")
    pointers = {kind: Subquery(newest.filter(kind=kind)[:1]) for kind in Document.Kind.values}
    for ids in batches(fund_ids):
        Fund.every.filter(pk__in=ids).update(**pointers)
