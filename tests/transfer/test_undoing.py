import io

import pytest
from django.core.management import CommandError, call_command

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import AttributeValue, Document, Fund, Label, Regrouping
from kiidweb.corpus.services.corrections import correct_attribute
from kiidweb.corpus.services.regroupings import split_off_share_classes
from kiidweb.corpus.services.undo import undo_labels
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies
from kiidweb.transfer.models import Import, Remark
from tests.builders import add_taxonomy, label_of, set_label
from tests.transfer.steps import BONDS, HEADER, THREE_FUNDS, counts, fund, undo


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


def test_an_undone_imports_page_claims_only_what_was_taken_back(imported, signed_in):
    def said_after_undo():
        batch = Import.objects.latest("pk")
        call_command("imports", "undo")
        return signed_in("expert").get(batch.get_absolute_url()).text

    imported("fund_id,policy,asset", "A,It buys shares.,Equity")
    assert "All of that was taken back.<" in said_after_undo()
    imported("fund_id,policy,asset", "B,It buys bonds.,Equity", "C,It buys gold.,Bond")
    set_label(fund("B"), "asset", "Bond")
    assert "except for what is listed below" in said_after_undo()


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
    assert get_taxonomy("Category").outcomes.filter(category="mixedfunds").exists()
    with pytest.raises(CommandError, match="kiidweb demo remove"):
        imported(*THREE_FUNDS)
    set_label(fund("DEMO-001"), "Region", get_taxonomy("Region").rules.classes[0].name)
    imported("fund_id,fee", "DEMO-001,Low", flags=["--label", "fee"])

    demo("remove")
    assert not (Fund.every.exists() or live_taxonomies().exists())
    imported(*THREE_FUNDS)
    with pytest.raises(CommandError, match="never mixed"):
        demo("load")


GOOD = (HEADER, f"A,Acme Class A,Acme,{BONDS},Bond", f"B,Acme Class B,Acme,{BONDS},Bond")
BAD = (HEADER, "A,Acme Class A,Wrong,Garbage,Junk", "B,Acme Class B,Wrong,Garbage,Junk")


def facts(code):
    return fund(code).house, fund(code).policy.text, label_of(fund(code), "asset")


def named_by_undo():
    return {remark.fund for remark in Remark.objects.filter(kind=Remark.Kind.STAYED)}


def test_undo_takes_back_the_text_of_a_fund_whose_name_was_corrected(imported, correct):
    imported(*GOOD)
    bad = imported(*BAD)
    correct("A", name="Mine")
    undo(bad)
    assert (fund("A").name, facts("A")) == ("Mine", ("Acme", BONDS, "Bond"))
    assert (fund("A").documents.count(), named_by_undo()) == (1, set())


def test_a_fund_that_was_answered_for_a_withdrawn_text_is_queued_again(imported):
    imported(*THREE_FUNDS)
    new_texts = imported("fund_id,policy", "1,The fund buys shares.", "2,The fund buys gold.")
    set_label(fund("1"), "asset", "Equity")
    set_label(fund("3"), "asset", "Equity")
    undo(new_texts)
    assert set(Fund.objects.exclude(changed_at=None)) == named_by_undo() == {fund("1")}
    assert label_of(fund("1"), "asset") == "Equity"


def test_undo_names_the_fund_whose_house_it_must_leave_and_restores_the_rest(imported, correct):
    imported(*GOOD)
    imported(*BAD)
    correct("A", house="Mine")
    call_command("imports", "undo", stdout=(printed := io.StringIO()))
    assert "Not restored: Acme: Its house was changed by hand" in printed.getvalue()
    assert (facts("A"), named_by_undo()) == (("Mine", BONDS, "Bond"), {fund("A")})


def test_undo_reaches_a_share_class_that_was_split_off_since(imported, user):
    imported(*GOOD)
    bad = imported(*BAD)
    split_off_share_classes(fund=fund("A"), codes=["B"], by=user("analyst"))
    undo(bad)
    assert fund("A") != fund("B")
    assert facts("A") == facts("B") == ("Acme", BONDS, "Bond")
    assert [c.name for c in get_taxonomy("asset").rules.classes] == ["Bond"]


def test_undo_restores_a_fund_that_the_import_split_off_and_a_person_labelled(imported):
    imported(*GOOD)
    add_taxonomy("region", "Asia")
    bad = imported(HEADER, GOOD[1], BAD[2])
    set_label(fund("B"), "region", "Asia")
    undo(bad)
    assert (facts("B"), label_of(fund("B"), "region")) == (("Acme", BONDS, "Bond"), "Asia")
    assert (label_of(fund("A"), "region"), named_by_undo()) == (None, {fund("B")})


@pytest.mark.parametrize("import_first", [True, False])
def test_undoing_an_import_and_an_edit_over_its_class_gives_the_first_label(imported, import_first):
    imported(*THREE_FUNDS)
    bad = imported("fund_id,asset", "1,Junk")
    edited = set_label(fund("1"), "asset", "Equity")
    steps = [lambda: undo(bad), lambda: undo_labels(changeset=edited, by=None)]
    for step in steps if import_first else reversed(steps):
        step()
    assert label_of(fund("1"), "asset") == "Bond"


def test_undo_takes_back_attributes_but_for_a_corrected_one(imported, exported, user):
    imported("fund_id,policy,TER", "1,Gold,0.5", "2,Oil,1.5")
    bad = imported("fund_id,TER,Notes", "1,9,Junk", "2,9,Junk")
    correct_attribute(fund=fund("2"), name="TER", text="1.6", by=user("analyst"))
    undo(bad)
    assert [row["TER"] for row in exported().values()] == ["0.5", "1.6"]
    assert {value.number for value in AttributeValue.objects.exclude(text="")} == {0.5, 1.6}
    assert ("Notes" in exported()["1"], named_by_undo()) == (False, {fund("2")})


def test_a_split_is_undone_unless_the_new_fund_has_gone_its_own_way(imported, exported, signed_in):
    imported(*GOOD)
    before, client = exported(), signed_in("analyst")

    def split_and_undo(between):
        client.post(f"{fund('A').get_absolute_url()}split/", {"codes": ["B"]})
        between()
        return client.post(f"/funds/regroupings/{Regrouping.objects.last().pk}/undo/", follow=True)

    assert "are back" in split_and_undo(lambda: None).text
    assert (exported(), Fund.objects.count()) == (before, 1)
    assert "since the split" in split_and_undo(lambda: set_label(fund("B"), "asset", "")).text
    assert fund("A") != fund("B")
