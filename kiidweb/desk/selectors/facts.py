"""The facts of a fund that an analyst can correct on the desk."""

from collections.abc import Iterator
from typing import NamedTuple

from kiidweb.corpus.fact_wording import WORDINGS
from kiidweb.corpus.models import Attribute, Fund
from kiidweb.corpus.selectors.attributes import attributes_of, visible_attributes


class CardFact(NamedTuple):
    attribute: Attribute
    text: str = ""
    share_class: str = ""
    """The id of the share class that has this value. Blank where it is the whole fund's."""


def facts_of(fund: Fund) -> Iterator[CardFact]:
    """The fund's attributes, and those facts of a key information document that it lacks."""
    own = attributes_of([fund.pk])[fund.pk]
    places = {name: place for place, name in enumerate(WORDINGS)}
    for attribute in sorted(visible_attributes(), key=lambda a: places.get(a.name, len(places))):
        if attribute.pk in own:
            values = own[attribute.pk].distinct
            for value in values:
                yield CardFact(attribute, value.text, value.share_class.code if values[1:] else "")
        elif attribute.name in WORDINGS:
            yield CardFact(attribute)
