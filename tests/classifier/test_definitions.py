import numpy as np
import pytest

from classifier.dataset import Texts
from classifier.definitions import guess, similarities
from classifier.recipes.base import Workspace
from classifier.terms.concepts import Concept

pytestmark = pytest.mark.slow  # They load an encoder.


def test_funds_are_closest_to_the_class_whose_definition_describes_them():
    texts = Texts(
        ["Alder Fund", "Birch Fund"],
        ["Buys the stock of Japanese firms.", "Lends to the German state through fixed income."],
        ["en", "en"],
    )
    taxonomies = {
        "asset": [Concept("A", "Invests in bonds and debt."), Concept("B", "Invests in shares.")],
        "region": [Concept("Asia"), Concept("America"), Concept("Europe")],
    }
    alike = similarities(texts, taxonomies, Workspace())
    assert alike["asset"].argmax(axis=1).tolist() == [1, 0]
    assert alike["region"].argmax(axis=1).tolist() == [0, 2]


def test_with_no_model_every_suggestion_rests_on_a_definition():
    guesses = guess(np.array([[0.2, 0.5], [0.4, 0.1]]), np.array([0, 0]))
    assert guesses.probabilities.argmax(axis=1).tolist() == [1, 0]
    assert guesses.by_definition.all()


def test_a_tiny_class_takes_only_the_funds_that_plainly_match_it():
    alike = np.array([[0.3, 0.2, 0.4], [0.3, 0.2, 0.9]])
    trained = np.array([[0.1, 0.9, 0], [0.6, 0.4, 0]])
    guesses = guess(alike, np.array([900, 400, 2]), trained)
    assert guesses.by_definition.tolist() == [False, True]
    assert guesses.probabilities.argmax(axis=1).tolist() == [1, 2]
    np.testing.assert_allclose(guesses.probabilities.sum(axis=1), 1, rtol=1e-5)


def test_the_model_takes_over_as_labels_arrive():
    alike, trained = np.array([[0.3, 0.2, 0.5]]), np.array([[0.9, 0.1, 0]])
    assert guess(alike, np.array([4, 4, 0]), trained).by_definition[0]
    assert not guess(alike, np.array([400, 400, 0]), trained).by_definition[0]
