"""What people have done since an import, and what that means for its undo."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q, QuerySet

from kiidweb.core.bulk import among
from kiidweb.corpus.models import (
    AttributeValue,
    Changeset,
    Document,
    Fund,
    Label,
    LabelEvent,
    Regrouping,
    ShareClass,
    Source,
)
from kiidweb.corpus.selectors.labels import standing_events
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.corpus.services.labels import Decision
from kiidweb.transfer.imports import edits
from kiidweb.transfer.imports.edits import CURRENT_TEXT, Field, FieldEdit
from kiidweb.transfer.models import Import

INHERITED = (Field.HOUSE, Field.HOUSE_BY, Field.STATED_FOLD, Field.GROUP, Field.FOLD)


def regroupings_since(batch: Import) -> QuerySet[Regrouping]:
    return Regrouping.objects.filter(at__gt=batch.applied_at, undone=False)


def worked_on(batch: Import) -> QuerySet[Fund]:
    """Return the import's new funds that people have since labelled, edited or regrouped."""
    since = batch.applied_at
    decisions = standing_events().filter(
        fund=OuterRef("pk"), source=Source.PERSON, changeset__at__gt=since
    )
    own_texts = batch.edits.filter(field=Field.DOCUMENT_FUND).values("row")
    texts = Document.objects.filter(fund=OuterRef("pk"), created_at__gt=since)
    regroupings = regroupings_since(batch)
    created = batch.edits.filter(field=Field.STATE, before=Fund.State.STAGED)
    return Fund.every.filter(
        Q(Exists(decisions.exclude(changeset=batch.changeset_id)))
        | Q(Exists(texts.exclude(pk__in=own_texts)))
        | Q(
            Exists(
                standing_events().filter(fund=OuterRef("pk"), changeset__approved_by__isnull=False)
            )
        )
        | Q(pk__in=open_proposals().filter(source=Source.PERSON).values("fund"))
        | Q(corrected_at__gt=since)
        | Q(pk__in=Fund.every.filter(comments__isnull=False))
        | Q(pk__in=regroupings.values("source"))
        | Q(pk__in=regroupings.values("target"))
        | Q(state=Fund.State.ARCHIVED, pk__in=created.exclude(after="archived").values("row")),
        pk__in=created.values("row"),
    )


def answered_for_its_texts(batch: Import) -> set[int]:
    """Return the funds that people have answered since the import replaced their text.

    An undo brings back a text that those people did not read.
    """
    replaced = set[int]()
    for field in CURRENT_TEXT.values():
        own = batch.edits.filter(field=field).exclude(before="")
        rows = own.exclude(row__in=edits.overtaken(own, field).values("pk"))
        replaced.update(rows.values_list("row", flat=True))
    since = Q(fund__in=among(replaced), source=Source.PERSON, changeset__at__gt=batch.applied_at)
    return {
        *standing_events().filter(since).values_list("fund", flat=True),
        *open_proposals().filter(since).values_list("fund", flat=True),
    }


def anchored_share_classes(batch: Import) -> set[int]:
    """Return the new share classes that an undo must keep.

    Those are the ones that a person corrected, and those whose fund has no older share class.
    """
    gained = batch.edits.filter(field=Field.SHARE_CLASS_FUND, before="")
    new = ShareClass.objects.filter(pk__in=gained.values("row"))
    older = ShareClass.objects.filter(fund=OuterRef("fund")).exclude(pk__in=gained.values("row"))
    # The values that a person gave while completing a document are the import's own.
    text_edits = batch.edits.filter(field=Field.ATTRIBUTE_TEXT)
    corrected = AttributeValue.objects.filter(share_class=OuterRef("pk"), by__isnull=False).filter(
        ~Q(pk__in=text_edits.values("row"))
        | Q(pk__in=edits.overtaken(batch.edits.all(), Field.ATTRIBUTE_TEXT).values("pk"))
    )
    anchored = new.filter(Exists(corrected) | ~Exists(older))
    return set(anchored.values_list("pk", flat=True))


def follow_splits(batch: Import) -> list[Decision]:
    """Extend an undo to funds that people have split off since the import.

    Such a fund has copies of the import's changes to its parent. Record those as the import's
    edits, and return decisions that restore the labels which the fund would otherwise have had.
    """
    brought: dict[tuple[int, int], LabelEvent] = {}  # the import's events, by heir and taxonomy
    decisions = []
    for split in regroupings_since(batch).filter(kind=Regrouping.Kind.SPLIT):
        parent, heir = split.source, split.target
        edits.stage(batch, list(_inherited_edits(batch, parent, heir)))
        own = LabelEvent.every.filter(changeset=batch.changeset_id, fund=parent)
        brought |= {(parent.pk, event.taxonomy_id): event for event in own}
        brought |= {
            (heir.pk, pk): e for (fund_id, pk), e in brought.items() if fund_id == parent.pk
        }
        for label in heir.labels.filter(
            event__changeset__kind=Changeset.Kind.SPLIT, event__copied_from=batch.changeset_id
        ):
            event = brought.get((heir.pk, label.taxonomy_id))
            if event and (event.category, event.source) == (label.category, label.source):
                decisions.append(_as_before(label, event))
    return decisions


def _as_before(label: Label, event: LabelEvent) -> Decision:
    earlier = standing_events().filter(
        fund=event.fund_id, taxonomy=event.taxonomy_id, revision__lt=event.revision
    )
    blank = Decision(label.fund_id, label.taxonomy_id, "", label.revision, label.source)
    before = earlier.order_by("-revision").first()
    if not before or before.source not in (Source.PERSON, Source.IMPORT):
        return blank
    source = Source.PERSON if Source.PERSON in (before.source, label.source) else Source.IMPORT
    return blank._replace(category=before.category, source=source, copies=before.pk)


def _document_ids(fund: Fund) -> dict[tuple[str, int, str], int]:
    """Return a fund's document ids by kind, version and digest, which a split's copies share."""
    rows = fund.documents.values_list("pk", "kind", "version", "digest")
    return {(kind, version, digest): pk for pk, kind, version, digest in rows}


def _inherited_edits(batch: Import, parent: Fund, heir: Fund) -> Iterator[FieldEdit]:
    for edit in batch.edits.filter(field__in=INHERITED, row=parent.pk):
        yield Field(edit.field), heir.pk, edit.before, edit.after
    renamed = batch.edits.filter(
        field=Field.SHARE_CLASS_NAME, row__in=heir.share_classes.values("pk"), after=heir.name
    )
    if name := renamed.exclude(before="").first():
        yield Field.NAME, heir.pk, name.before, name.after

    own, theirs = _document_ids(heir), _document_ids(parent)
    copies = {str(pk): own[version] for version, pk in theirs.items() if version in own}
    for edit in batch.edits.filter(field=Field.DOCUMENT_FUND, row__in=copies):
        yield Field.DOCUMENT_FUND, copies[str(edit.row)], edit.before, heir.pk
    for edit in batch.edits.filter(field__in=CURRENT_TEXT.values(), row=parent.pk):
        if edit.after in copies:
            yield Field(edit.field), heir.pk, copies.get(edit.before), copies[edit.after]
