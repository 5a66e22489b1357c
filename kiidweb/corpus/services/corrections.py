"""A person's correction of a fund's attribute, and its undo."""

import re
from collections.abc import Sequence
from datetime import date

from django.db import transaction

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.actions import Action
from kiidweb.corpus.facts import FactsForm, fact_text, fault_in
from kiidweb.corpus.models import Attribute, AttributeValue, Cause, Correction, Fund
from kiidweb.corpus.selectors.attributes import (
    get_attribute,
    number_of,
    stored_texts,
    usual_notation,
)
from kiidweb.corpus.services.attributes import set_attribute
from kiidweb.corpus.services.changes import changing
from kiidweb.corpus.services.locks import lock_funds
from kiidweb.readers.pdf.index_names import standard_name
from kiidweb.readers.sheets.values import (
    MOSTLY,
    Notation,
    ValueType,
    notation_of,
    says_nothing,
)

NO_VALUE = {"text": "", "number": None, "page": None, "sentence": "", "by_id": None}
"""The fields of an `AttributeValue` that a correction overwrites, as they are with no value."""
SWAP_DECIMAL_MARK = str.maketrans(",.", ".,")


@transaction.atomic
def correct_attribute(*, fund: Fund, name: str, text: str, by: User, code: str = "") -> Correction:
    """Store a person's value for the share class with this id or, with none, for the whole fund."""
    lock_funds([fund.pk])
    share_classes = fund.share_classes.filter(code=code) if code else fund.share_classes.all()
    if not share_classes:
        raise Refused("That share class does not belong to this fund.")
    attribute = get_attribute(name)
    text = _checked(attribute, text.strip())
    own = AttributeValue.objects.filter(share_class__in=share_classes).order_by("pk")
    earlier = own.filter(attribute=attribute).exclude(text="").values_list("text", flat=True)
    before = " · ".join(dict.fromkeys(earlier))
    old = {value.pop("pk"): value for value in own.values("pk", *NO_VALUE)}
    set_attribute(share_classes=share_classes, name=attribute.name, text=text, by=by)
    if attribute.key == "benchmark":
        index = standard_name(text) if text else ""
        set_attribute(share_classes=share_classes, name="benchmark_index", text=index, by=by)
    replaced = [
        {"id": value.pk, "after": value.text, "before": old.get(value.pk, NO_VALUE)}
        for value in own
        if old.get(value.pk) != {name: getattr(value, name) for name in NO_VALUE}
    ]
    field = f"{attribute} of {code}" if code else attribute.name
    return fund.corrections.create(field=field, before=before, after=text, by=by, replaced=replaced)


def undo_corrections(*, corrections: Sequence[Correction], by: User) -> None:
    """Put back the values that these corrections replaced, with their pages and sentences."""
    action = Action(Cause.PERSON, by, "A correction of the facts was undone.", is_undo=True)
    with changing(action) as change:
        for correction in reversed(corrections):
            for entry in correction.replaced:
                values = AttributeValue.objects.filter(
                    pk=entry["id"], text=entry["after"], by=correction.by_id
                )
                value = values.select_related("attribute", "share_class").first()
                if not (value and value.share_class.fund_id):
                    raise Stale("Someone has changed these facts since, so they were left alone.")
                change.revise_input(value.attribute.key, [value.share_class.fund_id])
                values.update(**entry["before"])
            correction.fund.corrections.create(
                field=correction.field, before=correction.after, after=correction.before, by=by
            )


def _checked(attribute: Attribute, text: str) -> str:
    """Return the value to store, written like the attribute's others. Refuse an invalid one."""
    if not text:
        return text
    fault, is_fact = "", _is_a_fact(attribute)
    if is_fact:
        fault = fault_in(attribute.key, _as_fact(attribute, text))
    elif attribute.type != ValueType.TEXT and not says_nothing(text):
        is_valid = number_of(attribute, text) is not None
        fault = "" if is_valid else f"Give a {attribute.type}, written like the other values."
    if fault:
        raise Refused(f"{attribute} cannot be “{text[:40]}”. {fault}")
    if is_fact and (attribute.key == "currency" or _is_read_from_documents(attribute)):
        return _as_fact(attribute, text)
    return _with_usual_decimal_mark(attribute, text)


def _with_usual_decimal_mark(attribute: Attribute, text: str) -> str:
    """Whoever reads the export expects one decimal mark in a column."""
    if attribute.type != ValueType.NUMBER:
        return text
    typed = notation_of([text], attribute.type)
    usual = usual_notation(attribute) or Notation.DECIMAL_POINT
    return text.translate(SWAP_DECIMAL_MARK) if typed and typed != usual else text


def _is_read_from_documents(attribute: Attribute) -> bool:
    return attribute.values.filter(page__isnull=False).exists()


def _is_a_fact(attribute: Attribute) -> bool:
    """Whether an attribute is a document's fact, and not just a column with the same name.

    For example, a sheet's "Risk" may hold "High" where the fact is a number from 1 to 7.
    """
    if attribute.key not in FactsForm.base_fields:
        return False
    if _is_read_from_documents(attribute):
        return True
    sample = stored_texts(attribute)[:50]
    valid = [not fault_in(attribute.key, _as_fact(attribute, text)) for text in sample]
    return sum(valid) >= MOSTLY * len(valid)


def _as_fact(attribute: Attribute, text: str) -> str:
    """Write "0,75 %", "31/12/2026" or "Article 8" as it would be read from a document."""
    if attribute.key == "sfdr":
        return re.sub(r"(?i)^art(icle|ikel|icolo|\.)?\s*", "", text)
    if attribute.key == "currency":
        return text.upper()
    if (number := number_of(attribute, text)) is None:
        return text
    return fact_text(date.fromordinal(int(number)) if attribute.type == ValueType.DATE else number)
