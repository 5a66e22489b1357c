import io

import pytest
from django.core.management import CommandError, call_command

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Document, Fund, Label
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies
from tests.builders import label_of, set_label
from tests.transfer.steps import HEADER, THREE_FUNDS, counts, fund, undo


def demo(action):
    call_command("demo", action, stdout=io.StringIO())


def test_undoing_the_first_import_empties_the_corpus(imported):
    undo(imported(*THREE_FUNDS))
    assert not (Fund.every.exists() or Label.objects.exists() or live_taxonomies().exists())
    assert counts(imported(*THREE_FUNDS)) == [3, 0, 0, 0]


def test_undo_puts_back_names_houses_texts_labels_and_classes(imported, exported):
    imported(*THREE_FUNDS)
    before = exported(), list(Fund.every.order_by("pk").values())
    undo(imported(f"{HEADER},fee", "1,New,Other,Text,Gold,Low", "9,N,N,Oil,,Low", "2,,,,,High"))
    assert (exported(), list(Fund.every.order_by("pk").values())) == before
    assert Document.objects.count() == 3
    assert [c.name for c in get_taxonomy("asset").rules.classes] == ["Bond", "Equity"]


def test_undo_keeps_what_a_person_decided_since(imported):
    result = imported(*THREE_FUNDS)
    set_label(fund("1"), "asset", "Equity")
    undo(result)
    assert list(Fund.every.all()) == list(Fund.objects.all()) == [fund("1")]
    assert label_of(fund("1"), "asset") == "Equity"


def test_imports_are_undone_newest_first_and_once(imported, exported):
    first = imported(*THREE_FUNDS)
    second = imported("fund_id,asset", "1,Equity")
    imported("fund_id,asset", "1,Equity")
    with pytest.raises(Refused, match="Undo it first"):
        undo(first)
    undo(second)
    assert exported()["1"]["asset"] == "Bond"
    with pytest.raises(Refused, match="nothing that could be undone"):
        undo(second)
    undo(first)
    assert exported() == {}


def test_the_demo_is_never_mixed_with_real_funds_and_goes_in_one_step(imported):
    demo("load")
    assert Fund.objects.count() == 300
    assert all(category.definition for category in get_taxonomy("Region").rules.classes)
    with pytest.raises(CommandError, match="kiidweb demo remove"):
        imported(*THREE_FUNDS)
    set_label(fund("DEMO-001"), "Region", get_taxonomy("Region").rules.classes[0].name)
    imported("fund_id,fee", "DEMO-001,Low", flags=["--label", "fee"])

    demo("remove")
    assert not (Fund.every.exists() or live_taxonomies().exists())
    imported(*THREE_FUNDS)
    with pytest.raises(CommandError, match="never mixed"):
        demo("load")
