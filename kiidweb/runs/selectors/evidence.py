"""The sentences and the words behind a suggestion."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from classifier.dataset import Texts
from classifier.evidence import ClassClaim, Evidence, Predicted, find_evidence
from classifier.highlights import Highlight, Highlighter
from classifier.linear import LinearModel
from classifier.prior.citations import Citations, Citer
from classifier.prior.meanings import Meanings
from classifier.recipes.base import Workspace
from classifier.several import YES, question
from kiidweb.knowledge.meanings import meanings_of_each
from kiidweb.knowledge.selectors import gazetteer
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.outputs import Outputs, joined_linear_parts, outputs_of
from kiidweb.taxonomy.rules import Category, Rules


def quotes(texts: Texts, claims: Iterable[ClassClaim[Fit]]) -> dict[ClassClaim[Fit], Evidence]:
    """The evidence for these suggestions. It needs no encoder, so a page may ask for it.

    Ask for all funds and taxonomies at once: they share the reading.
    """
    claims = list(claims)
    fits = dict.fromkeys(claim.taxonomy for claim in claims)
    meanings = dict(zip(fits, meanings_of_each([fit.taxonomy for fit in fits]), strict=True))
    citers = cache(lambda hidden: Citer(texts.without(hidden), gazetteer()))

    def cited(claim: ClassClaim[Fit]) -> list[Citations] | None:
        assert isinstance(claim.answer, Category)
        rules, known = claim.taxonomy.taxonomy.rules, meanings[claim.taxonomy]
        parts = [_places_within(part, rules, known) for part in claim.answer.parts]
        listed = list(known.values())
        has_model = claim.taxonomy.trained and claim.answer.key not in claim.taxonomy.guessed
        if has_model and not all(any(listed[at].concepts for at in part) for part in parts):
            return None
        return [citers(rules.suppressed).cite(claim.row, listed, part) for part in parts]

    def predict(passages: Texts) -> Predicted[Fit]:
        ruling = (fit for claim in claims for fit, _ in claim.premises)
        return screen((fit for fit in {*fits, *ruling} if fit.trained), passages)

    return find_evidence(texts, {claim: cited(claim) for claim in claims}, predict)


def _places_within(category: Category, rules: Rules, meanings: Meanings) -> list[int]:
    """Return the indices in `meanings` of a class and of the classes under it."""
    if not rules.children(category):
        return [at for at, key in enumerate(meanings) if key == category.key]
    classes = map(rules.resolve, meanings)
    return [at for at, each in enumerate(classes) if each and rules.is_within(each, category)]


def screen(fits: Iterable[Fit], texts: Texts) -> Predicted[Fit]:
    """Return the predictions of the fits' linear models for these texts."""
    outputs: Outputs = {}
    for model, its_fits in joined_linear_parts(fits):
        outputs |= outputs_of(model, its_fits, texts, Workspace())
    return through_rules(outputs)


def through_rules(outputs: Outputs) -> Predicted[Fit]:
    """Map predictions to today's classes: add up merged classes, and leave out dropped ones."""
    predicted = {}
    for fit, (keys, probabilities) in outputs.items():
        resolved = [fit.taxonomy.rules.resolve(key) for key in keys]
        answers = list(dict.fromkeys(filter(None, resolved)))
        becomes = np.array([[old == new for new in answers] for old in resolved], dtype=np.float32)
        predicted[fit] = answers, probabilities @ becomes.reshape(len(keys), len(answers))
    return predicted


def telling_words(
    texts: Texts, claims: Iterable[ClassClaim[Fit]]
) -> dict[ClassClaim[Fit], list[Highlight]]:
    """The words that count most for each suggestion, in its fit's linear part."""
    found, claims = {}, list(claims)
    for model, fits in joined_linear_parts(dict.fromkeys(claim.taxonomy for claim in claims)):
        highlighter = Highlighter(model, texts)
        for claim in (claim for claim in claims if claim.taxonomy in fits):
            assert isinstance(claim.answer, Category)
            marks = {
                (mark.field, mark.start): mark
                for head, key in _speaking_for(model, claim.taxonomy, claim.answer)
                for mark in highlighter.highlights(claim.row, head, key)
            }
            found[claim] = [marks[place] for place in sorted(marks)]
    return found


def _speaking_for(model: LinearModel, fit: Fit, answer: Category) -> list[tuple[str, str]]:
    """Return the model's heads and classes that make up an answer. A merged class has several."""
    rules, taxonomy = fit.taxonomy.rules, fit.taxonomy.key
    if head := model.heads.get(taxonomy):
        return [(taxonomy, key) for key in head.classes if rules.resolve(key) == answer]
    asked = (question(taxonomy, key) for part in answer.parts for key in rules.members(part.key))
    return [(name, YES) for name in asked if name in model.heads]
