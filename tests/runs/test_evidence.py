"""The sentences behind a suggestion, and the confidence shown beside a label."""

import numpy as np
import pytest

from classifier.dataset import Texts
from classifier.evidence import ClassClaim, Evidence, find_evidence
from classifier.recipes.base import Workspace
from kiidweb.runs.selectors.evidence import quotes
from kiidweb.runs.selectors.fits import active_fit, active_fits
from kiidweb.runs.selectors.suggestions import suggestions_for
from kiidweb.runs.services.posted_texts import classify_posted
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.transfer.predictions import predicted_columns
from tests.builders import add_funds, demo_rows, label_of, run_jobs, set_label

ASSET, REGION = TAXONOMIES = ("Asset class", "Region")
BONDS = "The Fund buys government bonds and other debt securities."
POLICY = f"Units can be sold on any business day. {BONDS} Income is paid out each quarter."


def predicted(names, policies):
    texts = Texts(list(names), list(policies), ["en"] * len(names))
    columns = predicted_columns(texts, None, (), Workspace.progress)
    return {column.heading: column.cells for column in columns}


@pytest.fixture
def suggested_funds(db):
    """With no class so small that the definitions' encoder would be loaded."""
    rows = [row for row in demo_rows() if row[ASSET] != "Convertible"]
    funds = add_funds([{c: r[c] for c in ("name", "company", "policy", *TAXONOMIES)} for r in rows])
    run_jobs(skip=["runs.definitions.suggest", "review.rebuild"])
    return funds


def test_quotes_are_verbatim_and_give_the_same_class_alone(suggested_funds):
    rows = [row for row in demo_rows() if not row[ASSET]]
    whole = predicted([row["name"] for row in rows], [row["policy"] for row in rows])
    for taxonomy in TAXONOMIES:
        evidence = whole[f"{taxonomy}_evidence"]
        for row, quote in zip(rows, evidence, strict=True):
            assert len(quote.splitlines()) <= 2
            assert all(line in row["policy"] for line in quote.splitlines())
        alone = predicted([""] * len(rows), evidence)[taxonomy]
        agree = [a == b for a, b, q in zip(alone, whole[taxonomy], evidence, strict=True) if q]
        assert sum(agree) >= 0.95 * len(agree) > len(rows) / 2


def test_the_desk_and_the_api_quote_the_same_sentence_and_say_when_the_name_decided(
    suggested_funds,
):
    found = classify_posted(name="Acme Japan Fund", policy=POLICY)["taxonomies"]
    assert (found[ASSET]["evidence"], found[ASSET]["from_name"]) == ([BONDS], False)
    assert found[REGION]["suggested"].startswith("Asia")
    assert (found[REGION]["evidence"], found[REGION]["from_name"]) == ([], True)

    fit = active_fit(get_taxonomy(ASSET))
    claim = ClassClaim(0, fit, fit.taxonomy.rules.resolve("bond"))
    on_desk = quotes(Texts(["Acme Japan Fund"], [POLICY], [""]), [claim])
    assert on_desk[claim].sentences(POLICY) == [BONDS]


@pytest.mark.parametrize(
    ("taxonomy", "policy", "quoted"),
    [
        (
            ASSET,
            "Classification AMF : Obligations\nThe ESG policy excludes the debt of arms makers.",
            ["Classification AMF : Obligations"],
        ),
        (ASSET, f"It may hold up to 10% in equities. {BONDS} It may hold cash.", [BONDS]),
        (
            REGION,
            "The Base Currency is US Dollar. It buys shares worldwide.",
            ["It buys shares worldwide."],
        ),
        (REGION, "The Fund buys shares. Its aim is to take a global view of risk.", []),
        (REGION, "The Fund buys shares. The Base Currency of the Fund is US Dollar.", []),
    ],
)
def test_a_quote_speaks_about_its_class_or_there_is_none(suggested_funds, taxonomy, policy, quoted):
    assert classify_posted(name="", policy=policy)["taxonomies"][taxonomy]["evidence"] == quoted


def test_a_class_that_is_not_understood_is_quoted_only_where_a_sentence_moves_the_model():
    policies = ["Fees are rather low here. It buys some sukuk too.", "Fees are rather low here."]

    def predict(texts):
        islamic = np.array([0.9 if "sukuk" in text else 0.1 for text in texts.policies])
        return {"t": (["Islamic", "Secular"], np.column_stack([islamic, 1 - islamic]))}

    claims = [ClassClaim(0, "t", "Islamic"), ClassClaim(1, "t", "Secular")]
    found = find_evidence(Texts(["", ""], policies, ["", ""]), dict.fromkeys(claims), predict)
    assert found[claims[0]].sentences(policies[0]) == ["It buys some sukuk too."]
    assert found[claims[1]] == Evidence(from_silence=True)


def test_a_wrong_label_is_not_confirmed_by_the_model_that_learned_it(suggested_funds):
    fund = next(fund for fund in suggested_funds if label_of(fund, ASSET) == "Equity")
    set_label(fund, ASSET, "Money market")
    run_jobs(skip=["runs.definitions.suggest", "review.rebuild"])
    fit = active_fit(get_taxonomy(ASSET))
    suggested = suggestions_for([fund.pk], active_fits())[fund.pk, fit.taxonomy_id]
    held_out = fit.held_out()
    assert suggested.category.name == "Equity"
    assert abs(suggested.confidence - held_out.confidence[held_out.ids == fund.pk][0]) < 1e-4
