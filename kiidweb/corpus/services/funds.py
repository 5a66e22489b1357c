"""Mending a fund by hand: its extract, its share classes, and whether it is still wanted."""

from collections.abc import Collection

from django.db import transaction

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.models import Changeset, Document, Fund, Source
from kiidweb.corpus.services.documents import copy_documents
from kiidweb.corpus.services.folds import request_reassignment
from kiidweb.corpus.services.labels import Decision, write_labels
from kiidweb.corpus.signals import funds_changed
from kiidweb.readers.language import language_of
from kiidweb.readers.sheets.share_classes import fund_name


@transaction.atomic
def correct_fund(
    *, fund: Fund, name: str, house: str, text: str, seen_document: int, by: User
) -> Fund:
    """Save a person's correction as a new version, which points to the same original."""
    fund = _locked(fund)
    before = fund.document
    if before.pk != seen_document:
        raise Stale("This fund got a new version while you were editing, so yours was not saved.")
    text = "\n".join(text.splitlines())
    if (name, house, text) == (fund.name, fund.house, before.text):
        raise Refused("Nothing was changed.")
    document = fund.documents.create(
        kind=before.kind,
        version=before.version + 1,
        language=language_of(text) or before.language,
        digest=Document.digest_of(text),
        original=before.original,
        page=before.page,
        created_by=by,
        text=text,
    )
    fund.share_classes.filter(name=fund.name).update(name=name)
    if house.casefold() != fund.house.casefold():
        fund.stated_fold = ""  # That was said of its old house.
        request_reassignment()
    fund.name, fund.house = name, house
    setattr(fund, document.kind, document)
    fund.save(update_fields=["name", "house", "stated_fold", document.kind])
    _announce()
    return fund


@transaction.atomic
def split_off_share_classes(*, fund: Fund, codes: Collection[str], by: User) -> Fund:
    """Make some share classes a fund of their own, with a copy of the texts and people's labels."""
    fund = _locked(fund)
    leaving = list(fund.share_classes.filter(code__in=codes))
    if len(leaving) < len(set(codes)):
        raise Stale("Not all of those share classes belong to this fund.")
    if not 0 < len(leaving) < fund.share_classes.count():
        raise Refused("Choose some of the fund's share classes to split off, but not all.")
    apart = Fund.every.create(
        name=fund_name(leaving[0].name) if len(leaving) > 1 else leaving[0].name,
        house=fund.house,
        state=fund.state,
        changed_at=fund.changed_at,
        stated_fold=fund.stated_fold,
        group=fund.group,
        fold=fund.fold,
    )
    fund.share_classes.filter(code__in=codes).update(fund=apart)
    copy_documents(fund, apart)
    _copy_labels(fund, apart, by)
    _announce()
    return apart


@transaction.atomic
def set_archived(*, fund: Fund, archived: bool) -> None:
    """An archived fund keeps its texts and labels, and leaves the queues, models and exports."""
    fund.state = Fund.State.ARCHIVED if archived else Fund.State.LIVE
    fund.save(update_fields=["state"])
    if not archived:
        request_reassignment()
    _announce()


def _locked(fund: Fund) -> Fund:
    return Fund.every.select_for_update().get(pk=fund.pk)


def _copy_labels(source: Fund, target: Fund, by: User) -> None:
    decisions = [
        Decision(
            target.pk, label.taxonomy_id, label.category, 0, label.source, copies=label.event_id
        )
        for label in source.labels.filter(source__in=[Source.PERSON, Source.IMPORT])
    ]
    write_labels(changeset=Changeset(kind=Changeset.Kind.SPLIT, by=by), decisions=decisions)


def _announce() -> None:
    transaction.on_commit(lambda: funds_changed.send(Fund), robust=True)
