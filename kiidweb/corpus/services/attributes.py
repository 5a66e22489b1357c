"""Writing attributes by hand. An import stages its own values, so that they appear with it."""

from collections.abc import Collection, Iterable, Mapping

from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_text, spelling_key
from kiidweb.corpus.actions import Action
from kiidweb.corpus.models import Attribute, AttributeValue, Cause, Fund, ShareClass
from kiidweb.corpus.selectors.attributes import (
    ambiguous_texts,
    number_of,
)
from kiidweb.corpus.services.changes import changing
from kiidweb.readers.pdf.sentences import Fact
from kiidweb.readers.sheets.limits import CELL_CHARACTERS, LONGEST_HEADING
from kiidweb.readers.sheets.values import (
    NOTATIONS,
    ValueType,
    notation_of,
    sort_keys,
    type_of,
)


def ensure_attribute(*, name: str, cells: Collection[str]) -> Attribute:
    """Get or create an attribute. It stays hidden, with no fixed type, until it has a value."""
    name = clean_text(name, LONGEST_HEADING)
    if not 0 < len(spelling_key(name)) <= LONGEST_HEADING:
        raise Refused(f"A name cannot be blank, or longer than {LONGEST_HEADING} characters.")
    attribute, _ = Attribute.objects.get_or_create(key=spelling_key(name), defaults={"name": name})
    if not attribute.values.exclude(text="").exists():
        attribute.name, attribute.type, attribute.archived = name, type_of(cells), False
        attribute.notation = notation_of(cells, attribute.type)
        attribute.save()
        return attribute
    shown = "" if attribute.notation else notation_of(cells, attribute.type)
    # Ambiguous values that are stored already may have come from a file in another notation.
    if shown and not ambiguous_texts(attribute):
        attribute.notation = shown
        attribute.save(update_fields=["notation"])
    return attribute


def set_notation(*, attribute: Attribute, notation: str, by: User | None) -> None:
    """Say how a column is written, and read its ambiguous values again in that way."""
    choices = NOTATIONS.get(ValueType(attribute.type), ())
    if notation not in choices:
        hint = (
            f"Choose {' or '.join(choices)}."
            if choices
            else "That column holds no numbers or dates."
        )
        raise Refused(f"“{attribute}” cannot have the notation “{notation[:40]}”. {hint}")
    why = f"The notation of {attribute} was set to {notation}."
    with changing(Action(Cause.PERSON, by, why)) as change:
        funds = attribute.values.filter(share_class__fund__isnull=False)
        change.revise_input(attribute.key, funds.values_list("share_class__fund", flat=True))
        numbers = sort_keys(ambiguous_texts(attribute), attribute.type, notation)
        values = attribute.values.exclude(number=None).only("text", "number")
        reread = [v for v in values.iterator() if numbers.get(v.text, v.number) != v.number]
        for value in reread:
            value.number = numbers[value.text]
        AttributeValue.objects.bulk_update(reread, ["number"], batch_size=500)
        attribute.notation = notation
        attribute.save(update_fields=["notation"])


def set_attribute(
    *,
    share_classes: Iterable[ShareClass],
    name: str,
    text: str,
    by: User | None,
    page: int | None = None,
    sentence: str = "",
) -> None:
    """Give share classes a value, or with a blank clear it. No import replaces a person's."""
    text = text.strip()
    if len(text) > CELL_CHARACTERS or "\0" in text:
        raise Refused(f"A value is plain text of at most {CELL_CHARACTERS:,} characters.")
    share_classes = list(share_classes)
    why = f"{name} was {'set to “' + text[:100] + '”' if text else 'cleared'}."
    with changing(Action(Cause.PERSON if by else Cause.IMPORT, by, why)) as change:
        change.revise_input(spelling_key(name), (s.fund_id for s in share_classes if s.fund_id))
        attribute = ensure_attribute(name=name, cells=[text])
        if attribute.archived:
            raise Refused(f"“{attribute}” has been turned into a taxonomy.")
        number = number_of(attribute, text)
        if by:
            funds = Fund.every.filter(pk__in={each.fund_id for each in share_classes})
            funds.update(corrected_at=timezone.now())
        AttributeValue.objects.bulk_create(
            [
                AttributeValue(
                    share_class=each,
                    attribute=attribute,
                    text=text,
                    number=number,
                    page=page,
                    sentence=sentence,
                    by=by,
                )
                for each in share_classes
            ],
            batch_size=1000,
            update_conflicts=True,
            unique_fields=["share_class", "attribute"],
            update_fields=["text", "number", "page", "sentence", "by"],
        )


def store_facts(share_class: ShareClass, facts: Mapping[str, Fact]) -> None:
    """Store the facts that were read from a document, except those that a person has corrected."""
    corrected = share_class.attribute_values.exclude(by=None).values_list("attribute__key")
    kept = {key for (key,) in corrected}
    for name, (text, sentence, page) in facts.items():
        if spelling_key(name) not in kept:
            set_attribute(
                share_classes=[share_class],
                name=name,
                text=text,
                by=None,
                page=page if text else None,
                sentence=sentence,
            )
