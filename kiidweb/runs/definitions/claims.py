"""Setting a taxonomy's definitions beside whatever its model has learned."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from django.conf import settings

from classifier.dataset import Probabilities, Texts
from classifier.definitions import Similarities, guess, similarities
from classifier.errors import CannotTrain
from classifier.recipes.base import Workspace
from classifier.terms.concepts import Concept
from kiidweb.core.storage import OUTPUTS_CACHE
from kiidweb.corpus.selectors.labels import class_sizes
from kiidweb.runs.definitions.services import needs_definitions
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.suggestions import Ranking, rank

log = logging.getLogger(__name__)


def claimed_by_definitions(
    fits: Iterable[Fit],
    texts: Texts,
    predicted: Mapping[Fit, tuple[Sequence[str], Probabilities]],
    report: Callable[[float, str], None],
) -> dict[Fit, dict[int, Ranking]]:
    """By row, the rankings of the texts whose likeliest class is one that the fit did not learn.

    `predicted` is what the trained fits make of the same texts.
    """
    needy = [fit for fit in fits if texts and needs_definitions(fit)]
    try:
        alike = _similarities(needy, texts, Workspace(report, cache=OUTPUTS_CACHE))
    except CannotTrain as error:
        # The linear model needs no encoder, so a machine without one still gets its suggestions.
        log.warning("No suggestions from definitions. %s", error)
        return {}
    claimed = {}
    for fit in needy:
        sizes = class_sizes(fit.taxonomy)
        trained = _through_rules(fit, *predicted[fit]) if fit.trained else None
        guesses = guess(alike[fit.taxonomy.key], np.array(list(sizes.values())), trained)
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


def _through_rules(fit: Fit, keys: Sequence[str], probabilities: Probabilities) -> Probabilities:
    rules = fit.taxonomy.rules
    becomes = [[rules.resolve(key) == category for category in rules.classes] for key in keys]
    return probabilities @ np.array(becomes, dtype=np.float32)
