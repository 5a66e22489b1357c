from datetime import date

import pytest

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.attributes import (
    attribute_filter,
    attribute_order,
    attributes_of,
    get_attribute,
    visible_attributes,
)
from kiidweb.corpus.services.attributes import set_attribute
from kiidweb.readers.sheets.values import sort_keys, type_of
from tests.builders import add_funds


@pytest.mark.parametrize(
    ("cells", "kind", "keys"),
    [
        (["0.75", "1,234.5", "12%", "n/a"], "number", [0.75, 1234.5, 12, None]),
        (["0,75 %", "1.234", "-2,5"], "number", [0.75, 1234, -2.5]),
        (["€1.2bn", "USD 300m", "(5)", "1,234"], "number", [1.2e9, 3e8, -5, 1234]),
        (["01/02/2026", "2026-03-04"], "date", [date(2026, 2, 1), date(2026, 3, 4)]),
        (["01/02/2026", "12/31/2026"], "date", [date(2026, 1, 2), date(2026, 12, 31)]),
        (["31.12.2026", "5 Mar 2026"], "date", [date(2026, 12, 31), date(2026, 3, 5)]),
        (["EUR", "Article 8"], "text", [None, None]),
    ],
)
def test_a_column_settles_how_its_numbers_and_dates_are_read(cells, kind, keys):
    assert type_of(cells) == kind
    expected = [key.toordinal() if isinstance(key, date) else key for key in keys]
    assert list(sort_keys(cells, kind).values()) == expected


def test_values_stay_as_written_and_sort_and_filter_by_their_type(db):
    funds = add_funds({"name": name, "policy": name} for name in "ABCD")
    for fund, fee in zip(funds, ["10.0", "1.20", "9 %"], strict=False):
        set_attribute(share_classes=fund.share_classes.all(), name="TER", text=fee, by=None)
    ter = get_attribute("ter")

    def names(wanted):
        found = Fund.objects.filter(attribute_filter(ter, wanted))
        return "".join(fund.name for fund in found.order_by(attribute_order(ter).asc()))

    assert attributes_of([funds[1].pk])[funds[1].pk][ter.pk].text == "1.20"
    assert [names(w) for w in (">0", "1.2", "2..9", "(blank)")] == ["BCA", "B", "C", "D"]
    with pytest.raises(Refused, match="not a number"):
        names("<cheap")
    funds[0].share_classes.model.objects.all().delete()
    assert not visible_attributes().exists()
