from typing import Any

from django import template

from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.attributes import attributes_of

register = template.Library()


@register.inclusion_tag("funds/attribute_line.html")
def attribute_line(fund: Fund) -> dict[str, Any]:
    """A fund's attributes in a line, for the desk."""
    return {"attributes": [own for own in attributes_of([fund.pk])[fund.pk].values() if own.text]}
