"""Setting a taxonomy's definitions beside whatever its model has learned."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from classifier.dataset import Probabilities, Texts
from classifier.definitions import Similarities, among_heirs, guess, similarities
from classifier.encoders.hub import on_disk
from classifier.errors import CannotTrain
from classifier.recipes.base import Workspace
from classifier.terms.concepts import Concept
from kiidweb.core.storage import OUTPUTS_CACHE
from kiidweb.corpus.selectors.labels import class_sizes
from kiidweb.runs.definitions.services import needs_definitions
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.suggestions import Ranking, rank
from kiidweb.taxonomy.rules import Category

log = logging.getLogger(__name__)


def claimed_by_definitions(
    fits: Iterable[Fit],
    texts: Texts,
    predicted: Mapping[Fit, tuple[Sequence[str], Probabilities]],
    report: Callable[[float, str], None],
    splits: Mapping[Fit, Mapping[int, Category]] | None = None,
) -> dict[Fit, dict[int, Ranking]]:
    """By row, the rankings of the texts whose likeliest class is one that the fit did not learn.

    `predicted` is what the trained fits make of the same texts, and `splits` holds, by row, the
    labels whose class was split.
    """
    needy = [fit for fit in fits if texts and needs_definitions(fit)]
    try:
        alike = _similarities(needy, texts, Workspace(report, cache=OUTPUTS_CACHE))
    except CannotTrain as error:
        # The linear model needs no encoder, so a machine without one still gets its suggestions.
        # Being offline is no fault, and `train` and `doctor` both say what is absent.
        level = logging.WARNING if on_disk(settings.EMBEDDING_MODEL) else logging.INFO
        log.log(level, "No suggestions from definitions. %s", error)
        return {}
    claimed = {}
    for fit in needy:
        rules, sizes = fit.taxonomy.rules, class_sizes(fit.taxonomy)
        counts, own = np.array(list(sizes.values())), alike[fit.taxonomy.key]
        # A parent, or the class that a rule gives, is not guessed from its wording.
        own[:, [c not in rules.to_learn and not sizes[c.key] for c in rules.classes]] = -np.inf
        keys, probabilities = predicted[fit] if fit.trained else ((), np.zeros((len(texts), 0)))
        answers = [rules.resolve(key) for key in keys]
        trained = _summed(probabilities, answers, rules.classes)
        guesses = guess(own, counts, trained if fit.trained else None)
        for old in (c for c in rules.categories if c.split_into and not c.dropped):
            labelled = [row for row, c in (splits or {}).get(fit, {}).items() if c == old]
            share = _summed(probabilities, answers, [old])[:, 0]
            heirs = np.array([category in rules.heirs(old) for category in rules.classes])
            share[labelled] = 1
            guesses = among_heirs(guesses, own, trained, heirs, share)
        rows = np.flatnonzero(guesses.by_definition).tolist()
        claimed[fit] = dict(zip(rows, rank(list(sizes), guesses.probabilities[rows]), strict=True))
    return claimed


def _similarities(fits: Sequence[Fit], texts: Texts, work: Workspace) -> dict[str, Similarities]:
    reading_alike: dict[tuple[str, ...], dict[str, list[Concept]]] = defaultdict(dict)
    for fit in fits:
        rules = fit.taxonomy.rules
        concepts = [Concept(category.name, category.definition) for category in rules.classes]
        reading_alike[tuple(rules.suppressed)][fit.taxonomy.key] = concepts
    alike: dict[str, Similarities] = {}
    for suppressed, taxonomies in reading_alike.items():
        alike |= similarities(texts.without(suppressed), taxonomies, work, settings.EMBEDDING_MODEL)
    return alike


def _summed(
    probabilities: NDArray[np.floating],
    answers: Sequence[Category | None],
    classes: Sequence[Category],
) -> Probabilities:
    becomes = np.array([[answer == category for category in classes] for answer in answers])
    return (probabilities @ becomes.reshape(len(answers), len(classes))).astype(np.float32)
