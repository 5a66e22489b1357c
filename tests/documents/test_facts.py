"""Facts become attributes of share classes, and documents become funds."""

import io
import json

import pytest
from django.core.management import call_command

from kiidweb.corpus.models import AttributeValue, Fund, ShareClass
from kiidweb.corpus.services.corrections import correct_attribute
from tests.documents.test_queue import waiting
from tests.readers.pdf.printing import ISIN, NAME, WORDINGS, kid
from tests.transfer.steps import fund, undo

FLOOR = "The fund invests at least 75% of its assets in equities."
TRACKS = "It tracks the S&P500."
BONDS = "It lends to governments and to companies of good standing, for a steady income each year."


def values(code):
    own = AttributeValue.objects.filter(share_class__code=code).exclude(text="")
    return {value.attribute.name: (value.text, value.sentence) for value in own}


@pytest.fixture
def sheet(db, tmp_path):
    def run(text):
        (path := tmp_path / "funds.csv").write_text(text)
        call_command("import", str(path), "--json", stdout=(printed := io.StringIO()))
        return json.loads(printed.getvalue())

    return run


def test_a_fact_keeps_its_sentence_through_a_new_version_and_its_undo(pdfs):
    pdfs(kid(policy=f"{FLOOR} {TRACKS}"))
    assert values(ISIN)["benchmark_index"] == ("S&P 500", TRACKS)
    later = pdfs(kid(date="1 May 2026", policy=FLOOR.replace("75", "51")))
    assert values(ISIN)["equity_min"] == ("51", FLOOR.replace("75", "51"))
    assert "benchmark_index" not in values(ISIN)
    undo(later)
    assert values(ISIN)["equity_min"] == ("75", FLOOR)


@pytest.mark.parametrize(
    "isins",
    [
        ("IE00058MW3M8", "more/IE000KXCEXR3"),
        ("more/LU0568583933", "LU0568583420"),
        ("LU1103303670", "LU1103303167"),
    ],
)
def test_hedged_and_unhedged_classes_are_one_fund_with_their_own_facts(pdfs, reference, isins):
    pdfs(*((reference / "kid" / f"{isin}.pdf").read_bytes() for isin in isins))
    hedged, plain = (values(isin[-12:]) for isin in isins)
    assert Fund.objects.count() == 1
    assert (hedged["hedged"][0], plain["hedged"][0]) == ("yes", "no")
    assert hedged["share_class"][0] != plain["share_class"][0]


def test_a_sheets_policy_gives_its_facts_and_a_new_text_replaces_them(sheet):
    sheet(f"id,name,policy\nF1,{NAME},{FLOOR} {TRACKS}\n")
    assert values("F1")["equity_min"] == ("75", FLOOR)
    assert values("F1")["benchmark_index"] == ("S&P 500", TRACKS)
    later = sheet(f"id,name,policy\nF1,{NAME},{FLOOR.replace('75', '60')}\n")
    assert {name: text for name, (text, _) in values("F1").items()} == {"equity_min": "60"}
    undo(later)
    assert values("F1")["equity_min"] == ("75", FLOOR)


def test_a_column_and_a_person_outrank_what_a_sheets_policy_says(sheet, user):
    sheet(f"id,name,policy,benchmark\nF1,{NAME},{FLOOR} {TRACKS},Our own blend\n")
    correct_attribute(fund=fund("F1"), name="equity_min", text="80", by=user("analyst"))
    sheet(f"id,name,policy\nF1,{NAME},{FLOOR.replace('75', '60')} {TRACKS}\n")
    assert (values("F1")["equity_min"][0], values("F1")["benchmark"][0]) == ("80", "Our own blend")


@pytest.mark.parametrize("together", [True, False])
def test_a_name_alone_does_not_make_two_policies_one_fund(pdfs, together):
    shares, bonds = kid(isin="none"), kid(isin="none", date="1 May 2025", policy=BONDS)
    for contents in [(shares, bonds)] if together else [(shares,), (bonds,)]:
        pdfs(*contents)
    assert Fund.objects.count() == 2
    assert "kept apart" in waiting()[-1].reason

    pdfs(kid(isin="none", date="1 May 2026", policy=BONDS.replace("steady", "high")))
    texts = sorted(each.policy.text for each in Fund.objects.all())
    assert texts == [BONDS.replace("steady", "high"), WORDINGS["en"].policy()]
    assert ShareClass.objects.count() == 2


def test_sister_funds_of_one_name_and_one_date_stay_apart(pdfs):
    policy = WORDINGS["en"].policy()
    pdfs(*(kid(isin="none", policy=f"{policy} It buys in {place}.") for place in ("Asia", "Peru")))
    assert Fund.objects.count() == 2


def test_three_real_funds_of_one_house_that_print_no_isin_are_three(pdfs, reference):
    pdfs(*(path.read_bytes() for path in (reference / "languages").glob("pl-rockbridge-*.pdf")))
    assert Fund.objects.count() == 3
