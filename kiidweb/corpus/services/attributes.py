"""Writing attributes by hand. An import stages its own values, so that they appear with it."""

from collections.abc import Collection, Iterable

from django.db import transaction
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name, spelling_key
from kiidweb.corpus.models import Attribute, AttributeValue, Fund, ShareClass
from kiidweb.corpus.selectors.attributes import get_attribute
from kiidweb.readers.sheets.limits import CELL_CHARACTERS
from kiidweb.readers.sheets.values import sort_keys, type_of


def ensure_attribute(*, name: str, cells: Collection[str]) -> Attribute:
    """The attribute of this name. It stays unseen, and its type open, until it has a value."""
    name = clean_name(name)
    attribute, _ = Attribute.objects.get_or_create(key=spelling_key(name), defaults={"name": name})
    if not attribute.values.exclude(text="").exists():
        attribute.name, attribute.type, attribute.archived = name, type_of(cells), False
        attribute.save()
    return attribute


@transaction.atomic
def set_attribute(
    *,
    share_classes: Iterable[ShareClass],
    name: str,
    text: str,
    by: User | None,
    page: int | None = None,
) -> None:
    """Give share classes a value, or with a blank clear it. No import replaces a person's."""
    text = text.strip()
    if len(text) > CELL_CHARACTERS or "\0" in text:
        raise Refused(f"A value is plain text of at most {CELL_CHARACTERS:,} characters.")
    attribute = ensure_attribute(name=name, cells=[text])
    if attribute.archived:
        raise Refused(f"“{attribute}” has been turned into a taxonomy.")
    number = sort_keys([text], attribute.type)[text]
    share_classes = list(share_classes)
    if by:
        funds = Fund.every.filter(pk__in={each.fund_id for each in share_classes})
        funds.update(corrected_at=timezone.now())
    AttributeValue.objects.bulk_create(
        [
            AttributeValue(
                share_class=each, attribute=attribute, text=text, number=number, page=page, by=by
            )
            for each in share_classes
        ],
        batch_size=1000,
        update_conflicts=True,
        unique_fields=["share_class", "attribute"],
        update_fields=["text", "number", "page", "by"],
    )


@transaction.atomic
def correct_attribute(*, fund: Fund, name: str, text: str, by: User, code: str = "") -> None:
    """A person's value for the share class with this id or, with none, for the whole fund."""
    share_classes = fund.share_classes.filter(code=code) if code else fund.share_classes.all()
    if not share_classes:
        raise Refused("That share class does not belong to this fund.")
    attribute = get_attribute(name)
    earlier = attribute.values.filter(share_class__in=share_classes).exclude(text="")
    before = " · ".join(dict.fromkeys(earlier.values_list("text", flat=True)))
    set_attribute(share_classes=share_classes, name=attribute.name, text=text, by=by)
    field = f"{attribute} of {code}" if code else attribute.name
    fund.corrections.create(field=field, before=before, after=text.strip(), by=by)
