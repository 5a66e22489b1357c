"""Previews, figures, advice and keyword hits, on the demo with a real model."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from django.urls import reverse
from sklearn.metrics import f1_score

from classifier.dataset import adjacency
from classifier.held_out import HeldOut
from kiidweb.runs.selectors.fits import active_fit, active_fits
from kiidweb.runs.selectors.suggestions import suggestions_for
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.workshop.selectors.advice import advise
from kiidweb.workshop.selectors.description import describe
from kiidweb.workshop.selectors.hits import keyword_hits
from kiidweb.workshop.services import UndoEdit, preview_action, take_action
from tests.builders import add_funds, add_taxonomy, demo_rows, run_jobs

MERGE = edits.Merge(("Mid cap", "Small cap"), "Smid")


def take(taxonomy, action):
    take_action(taxonomy, action, seen_version=taxonomy.version, by=None, why="")


def test_each_class_shows_its_funds_and_houses_and_whether_it_can_be_learned(funds):
    labelled = [row for row in demo_rows() if row["Asset class"] == "Bond"]
    classes = {c.name: c for c in describe(get_taxonomy("Asset class")).classes}
    assert classes["Bond"].funds == len(labelled)
    assert classes["Bond"].houses == len({row["company"] for row in labelled})
    assert [name for name, c in classes.items() if c.too_small] == ["Convertible"]


def test_a_preview_counts_the_funds_and_rescores_held_out_predictions(suggested_funds):
    size = get_taxonomy("Company size")
    effect = preview_action(size, MERGE)

    counts = Counter(row["Company size"] for row in demo_rows())
    assert effect.moved == counts["Mid cap"] + counts["Small cap"]
    frozen = active_fit(size).held_out()
    mid, small = frozen.classes.index("midcap"), frozen.classes.index("smallcap")
    shares = frozen.probabilities.copy()
    shares[:, mid], shares[:, small] = shares[:, mid] + shares[:, small], 0
    truth = np.where(frozen.truth == small, mid, frozen.truth)
    assert effect.before.macro_f1 == pytest.approx(
        f1_score(frozen.truth, frozen.predicted, average="macro")
    )
    assert effect.after.macro_f1 == pytest.approx(
        f1_score(truth, shares.argmax(axis=1), average="macro")
    )
    assert get_taxonomy("Company size").version == 1


def test_edits_reach_scores_and_suggestions_at_once_and_leave_the_run_frozen(suggested_funds):
    size = get_taxonomy("Company size")
    frozen = active_fit(size).scores
    take(size, edits.Link(("Large cap", "All cap")))
    estimate = describe(size).estimate
    assert estimate.soft_accuracy > estimate.accuracy

    take(size, MERGE)
    take(size, edits.Drop(("All cap",)))
    suggested = suggestions_for([f.pk for f in suggested_funds], {size.pk: active_fits()[size.pk]})
    named = {c.category.name for s in suggested.values() for c in (s, *s.runners_up)}
    assert named == {"Large cap", "Smid", "Not applicable"}
    assert (active_fit(size).scores, active_fit(size).is_outdated) == (frozen, True)

    run_jobs(skip=["runs.definitions.suggest"])
    undo = preview_action(size, UndoEdit())
    assert [(move.source, move.target) for move in undo.moves] == [(None, "All cap")]
    assert undo.before is not None
    assert undo.after is None, "this model never learned the class, so it cannot give an estimate"


def test_advice_names_pairs_confused_both_ways_with_their_funds(db):
    # Truth, prediction and how many: A and B are alike, and C is mistaken in one direction only.
    cells = [(0, 0, 4), (0, 1, 3), (1, 1, 5), (1, 0, 2), (2, 0, 9), (2, 2, 1)]
    truth, predicted = np.array([(t, p) for t, p, n in cells for _ in range(n)]).T
    funds = add_funds({"policy": str(n), "kind": "ABC"[t]} for n, t in enumerate(truth))
    ids, classes = np.array([fund.pk for fund in funds]), ("a", "b", "c")
    predictions = HeldOut(
        classes, adjacency(classes, []), ids, truth, np.eye(3)[predicted], ids, ids, ids, ids
    )
    rules = get_taxonomy("kind").rules

    (pair,) = advise(rules, predictions)
    assert (pair.classes, pair.share, pair.offer) == (["A", "B"], 5 / 14, "merge")
    assert {fund.id for fund in pair.confusions[0].examples} == set(ids[4:7])

    mostly_right = predictions.take(np.r_[0:24, np.tile([0, 7], 20)])
    assert [pair.offer for pair in advise(rules, mostly_right)] == ["link"]
    linked = replace(mostly_right, adjacent=adjacency(classes, [("a", "b")]))
    assert advise(rules, linked) == []


def test_a_keyword_counts_whole_words_in_names_and_policies(db):
    add_funds(
        [
            {"policy": "Trades ÉNERGIE futures.", "sector": "Energy"},
            {"policy": "Buys banks.", "name": "Énergie Plus", "sector": "Banks"},
            {"policy": "Avoids énergie."},
            {"policy": "Seeks synergies and énergies.", "sector": "Banks"},
        ]
    )
    hits = keyword_hits(get_taxonomy("sector"), "énergie", "Energy")
    assert (hits.funds, hits.agree, hits.disagree) == (3, 1, 1)
    assert [hit.match for hit in hits.examples] == ["ÉNERGIE", "Énergie", "énergie"]


def test_a_refused_taxonomy_keeps_its_typed_name(signed_in):
    add_taxonomy("size", "Large")
    page = signed_in("expert").post(reverse("workshop:list"), {"name": "SIZE"})
    assert page.status_code == 400
    assert "already" in page.text
    assert 'value="SIZE"' in page.text
