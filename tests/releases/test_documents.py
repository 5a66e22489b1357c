"""The PDFs of a release say what held then, whatever has changed since."""

import pytest
from django.core.management import CommandError

from kiidweb.corpus.services.funds import correct_fund
from kiidweb.corpus.services.labels import Decision, record_labels
from kiidweb.taxonomy import edits, structure
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.taxonomy.table_edits import RemoveRule, SetRule
from tests.builders import edit, set_label
from tests.releases.steps import HEADER, fund, isin_of, release, row, text_in, why, written


@pytest.fixture(autouse=True)
def two(imported):
    rows = (row(1, "Equity", "Small"), row(2, "Bond"))
    imported(HEADER, *rows, flags=["--label", "asset", "--label", "size"])


def test_one_pdf_says_why_a_share_class_had_its_classes(user, api):
    release("create", "December")
    confirmed = Decision(
        *(fund(1).pk, get_taxonomy("size").pk, "small", 1),
        reason="It buys <small> firms & no others.",
        evidence="as its manager sees fit",
        evidence_document=fund(1).document.pk,
    )
    record_labels(
        decisions=[confirmed], by=user("analyst", "ann"), approved_by=user("expert", "eva")
    )
    edit("size", edits.Merge(("Small",), "Smid"))
    january = release("create", "January")
    set_label(fund(1), "size", "Smid", by=user("analyst", "ben"))
    correct_fund(fund=fund(1), by=None, seen_document=fund(1).document.pk, text="It buys gold.")

    text = why("January", isin_of(1))
    for said in (
        "size: Smid Source A person Decided by ann Reason It buys <small> firms & no others.",
        "Passage “as its manager sees fit” Quoted from Sheet, version 1",
        "Approved by eva",
        "Version 2 of size",
        "asset: Equity Source An imported file Reason Imported from funds.csv.",
        "The fund number 1 invests",
    ):
        assert said in text
    assert "gold" not in text
    assert "size: Small Source An imported file" in why("December", "F1")
    assert "No class had been decided." in why("January", "F2")
    by_api = api("manager").get(f"/api/releases/{january['id']}/why/?fund_id=F1")
    assert text_in(by_api.getvalue()) == text
    with pytest.raises(CommandError, match="no share class with the id or ISIN “F9”"):
        why("January", "F9")


def test_a_rules_class_is_explained_by_the_rule_and_the_sentence_that_it_read():
    edit("size", SetRule("Own judgement", "Small", {"policy": "sees fit"}))
    release("create", "January")
    edit("size", RemoveRule("Own judgement"))
    text = why("January", "F2")
    assert "size: Small Source A rule Reason Rule “Own judgement”" in text
    assert "Passage “The fund number 2 invests as its manager sees fit.”" in text
    methodology = written("methodology", "January", "--output", ..., form="pdf")
    assert "Own judgement policy “sees fit” Small" in text_in(methodology)


def test_a_release_records_and_prints_its_methodology():
    edit("size", structure.Describe("Small", code="010"))
    edit("size", structure.When({"asset": ["Equity"]}))
    assert release("create", "January")["methodology"] == {"asset": 1, "size": 3}
    edit("size", edits.Rename("Small", "Tiny"))
    text = text_in(written("methodology", "January", "--output", ..., form="pdf"))
    assert "size, version 3 It applies only where asset is Equity." in text
    assert "Small 010" in text
    assert "Tiny" not in text
