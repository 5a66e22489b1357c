"""The sentences and the words behind a suggestion."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from classifier.dataset import Texts
from classifier.evidence import Claim, Evidence, Predicted, find_evidence
from classifier.highlights import Highlight, Highlighter
from classifier.linear import LinearModel
from classifier.recipes.base import Workspace
from classifier.several import YES, question
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.outputs import Outputs, linear_part, outputs_of
from kiidweb.taxonomy.rules import Category


def quotes(texts: Texts, claims: Iterable[Claim[Fit]]) -> dict[Claim[Fit], Evidence]:
    """The evidence for these suggestions, as each fit's linear part reads it.

    Ask for all funds and taxonomies at once: they share the reading.
    """
    claims = [claim for claim in claims if can_screen(claim.taxonomy)]
    fits = dict.fromkeys(claim.taxonomy for claim in claims)
    return find_evidence(texts, claims, lambda read: screen(fits, read))


def can_screen(fit: Fit) -> bool:
    return fit.trained and linear_part(fit.run) is not None


def screen(fits: Iterable[Fit], texts: Texts) -> Predicted[Fit]:
    """What the fits' linear parts make of texts."""
    by_model = defaultdict(list)
    for fit in fits:
        by_model[fit.run].append(fit)
    outputs: Outputs = {}
    for run, its_fits in by_model.items():
        if model := linear_part(run):
            outputs |= outputs_of(model, its_fits, texts, Workspace())
    return through_rules(outputs)


def through_rules(outputs: Outputs) -> Predicted[Fit]:
    """Merged classes add up, and dropped ones fall away."""
    predicted = {}
    for fit, (keys, probabilities) in outputs.items():
        resolved = [fit.taxonomy.rules.resolve(key) for key in keys]
        answers = list(dict.fromkeys(filter(None, resolved)))
        becomes = np.array([[old == new for new in answers] for old in resolved], dtype=np.float32)
        predicted[fit] = answers, probabilities @ becomes.reshape(len(keys), len(answers))
    return predicted


def telling_words(texts: Texts, claims: Iterable[Claim[Fit]]) -> dict[Claim[Fit], list[Highlight]]:
    """The words that count most for each suggestion, in its fit's linear part."""
    found, highlighters = {}, dict[int, Highlighter]()
    for claim in claims:
        fit = claim.taxonomy
        if (model := linear_part(fit.run)) is not None:
            assert isinstance(claim.answer, Category)
            if fit.run_id not in highlighters:
                highlighters[fit.run_id] = Highlighter(model, texts)
            marks = {
                (mark.field, mark.start): mark
                for head, key in _speaking_for(model, fit, claim.answer)
                for mark in highlighters[fit.run_id].highlights(claim.row, head, key)
            }
            found[claim] = [marks[place] for place in sorted(marks)]
    return found


def _speaking_for(model: LinearModel, fit: Fit, answer: Category) -> list[tuple[str, str]]:
    """The heads and their classes behind an answer: after a merge, there are several."""
    rules, taxonomy = fit.taxonomy.rules, fit.taxonomy.key
    if head := model.heads.get(taxonomy):
        return [(taxonomy, key) for key in head.classes if rules.resolve(key) == answer]
    asked = (question(taxonomy, key) for part in answer.parts for key in rules.members(part.key))
    return [(name, YES) for name in asked if name in model.heads]
