"""The sentences behind a suggestion, and the confidence shown beside a label."""

import numpy as np
import pytest

from classifier.dataset import Texts
from classifier.evidence import Claim, find_evidence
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
    columns = predicted_columns(texts, None, Workspace.progress)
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
            assert 1 <= len(quote.splitlines()) <= 2
            assert all(line in row["policy"] for line in quote.splitlines())
        alone = predicted([""] * len(rows), evidence)[taxonomy]
        assert sum(map(str.__eq__, alone, whole[taxonomy])) >= 0.95 * len(rows)


def test_the_desk_and_the_api_quote_the_same_sentence_and_say_when_the_name_decided(
    suggested_funds,
):
    found = classify_posted(name="Acme Japan Fund", policy=POLICY)["taxonomies"]
    assert (found[ASSET]["evidence"], found[ASSET]["from_name"]) == ([BONDS], False)
    assert found[REGION]["suggested"].startswith("Asia")
    assert found[REGION]["from_name"]

    fit = active_fit(get_taxonomy(ASSET))
    claim = Claim(0, fit, fit.taxonomy.rules.resolve("bond"))
    on_desk = quotes(Texts(["Acme Japan Fund"], [POLICY], [""]), [claim])
    assert on_desk[claim].sentences(POLICY) == [BONDS]


def test_two_sentences_are_quoted_where_neither_is_enough():
    policy = "It holds some shares. Fees are rather low. It holds some bonds."

    def predict(texts):
        mixed = [float("shares" in text and "bonds" in text) for text in texts.policies]
        single = [0.1 + 0.1 * ("Fees" in text) for text in texts.policies]
        return {"t": (["Mixed", "Other"], np.column_stack([mixed, single]))}

    claim = Claim(0, "t", "Mixed")
    evidence = find_evidence(Texts([""], [policy], [""]), [claim], predict)[claim]
    assert evidence.sentences(policy) == ["It holds some shares.", "It holds some bonds."]


def test_a_wrong_label_is_not_confirmed_by_the_model_that_learned_it(suggested_funds):
    fund = next(fund for fund in suggested_funds if label_of(fund, ASSET) == "Equity")
    set_label(fund, ASSET, "Money market")
    run_jobs(skip=["runs.definitions.suggest", "review.rebuild"])
    fit = active_fit(get_taxonomy(ASSET))
    suggested = suggestions_for([fund.pk], active_fits())[fund.pk, fit.taxonomy_id]
    held_out = fit.held_out()
    assert suggested.category.name == "Equity"
    assert abs(suggested.confidence - held_out.confidence[held_out.ids == fund.pk][0]) < 1e-4
