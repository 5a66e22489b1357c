"""Combining suggestions from a taxonomy's definitions with those of its trained model."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from classifier.combinations import joined
from classifier.dataset import Probabilities, Texts
from classifier.encoders.hub import MINILM, MULTILINGUAL_MINILM, on_disk
from classifier.errors import CannotTrain
from classifier.prior.encoder_fallback import needs_encoder, similarities, with_similarities
from classifier.prior.guesses import MOST_SURE, among_heirs, guess_alone, guess_beside
from classifier.prior.matching import Matches
from classifier.recipes.base import Workspace
from kiidweb.core.storage import OUTPUTS_CACHE
from kiidweb.corpus.selectors.labels import class_sizes
from kiidweb.knowledge.matching import Matcher
from kiidweb.knowledge.meanings import meanings_of
from kiidweb.readers.language import language_of
from kiidweb.runs.definitions.services import needs_definitions
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.suggestions import Ranking, rank
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category

log = logging.getLogger(__name__)


def claimed_by_definitions(
    fits: Iterable[Fit],
    texts: Texts,
    predicted: Mapping[Fit, tuple[Sequence[str], Probabilities]],
    report: Callable[[float, str], None],
    splits: Mapping[Fit, Mapping[int, Category]] | None = None,
) -> dict[Fit, dict[int, Ranking]]:
    """By row, the rankings of the texts whose likeliest class is one that the fit cannot suggest.

    `predicted` is what the trained fits make of the same texts, and `splits` holds, by row, the
    labels whose class was split.
    """
    needy = [fit for fit in fits if texts and needs_definitions(fit)]
    if not needy:
        return {}
    matcher, claimed = Matcher(texts), {}
    for fit in needy:
        keys, matches = list(matcher.meanings(fit.taxonomy)), matcher.together(fit.taxonomy)
        if fit.taxonomy.rules.multiple:
            claimed[fit] = dict(enumerate(_combination(keys, row) for row in matches))
        elif keys:
            matches = _with_encoder(matches, matcher, fit.taxonomy, report)
            outputs = predicted[fit] if fit.trained else None
            split = (splits or {}).get(fit, {})
            claimed[fit] = _claims(fit.taxonomy, matcher, matches, outputs, split)
    return claimed


def lacks_its_encoder(fit: Fit) -> bool:
    """Return whether the fit has classes that need an encoder which is not on this machine."""
    meanings = list(meanings_of(fit.taxonomy).values())
    wanted = needs_definitions(fit) and needs_encoder(meanings) and not fit.taxonomy.rules.multiple
    return wanted and not any(on_disk(_encoder_for(language)) for language in ("en", "other"))


def _claims(
    taxonomy: Taxonomy,
    matcher: Matcher,
    matches: Matches,
    outputs: tuple[Sequence[str], Probabilities] | None,
    split: Mapping[int, Category],
) -> dict[int, Ranking]:
    rules, sizes = taxonomy.rules, class_sizes(taxonomy)
    guessable = list(map(rules.resolve, matcher.meanings(taxonomy)))
    keys, probabilities = outputs or ((), np.zeros((len(matches), 0), dtype=np.float32))
    answers = [rules.resolve(key) for key in keys]
    trained = _summed(probabilities, answers, rules.classes)
    own = _summed(matches, guessable, rules.classes)
    if outputs:
        guesses = guess_beside(own, np.array(list(sizes.values())), trained)
    else:
        guesses = guess_alone(own, matcher.silent(taxonomy))
    is_impossible = [c not in guessable for c in rules.classes] & (trained.max(axis=0) == 0)
    guesses.probabilities[:, is_impossible] = 0
    guesses.by_definition[own.max(axis=1) == 0] = False

    for old in (c for c in rules.categories if c.split_into and not c.dropped):
        share = _summed(probabilities, answers, [old])[:, 0]
        share[[row for row, category in split.items() if category == old]] = 1
        heirs = np.array([category in rules.heirs(old) for category in rules.classes])
        guesses = among_heirs(guesses, own, trained, heirs, share)
    rows = np.flatnonzero(guesses.by_definition).tolist()
    return dict(zip(rows, rank(list(sizes), guesses.probabilities[rows]), strict=True))


def _combination(keys: Sequence[str], matches: Matches) -> Ranking:
    """Return the ranking for a multi-label taxonomy: every class that matches more than half."""
    sure = MOST_SURE * float(np.maximum(matches, 1 - matches).prod())
    chosen = (key for key, match in zip(keys, matches, strict=True) if match > 0.5)
    return [(joined(chosen), round(sure, 4))]


def _with_encoder(
    matches: Matches, matcher: Matcher, taxonomy: Taxonomy, report: Callable[[float, str], None]
) -> Matches:
    """Add an encoder's similarities to the matches.

    Each text is read by an encoder that knows both its language and that of the classes.
    """
    rules, meanings = taxonomy.rules, matcher.meanings(taxonomy)
    if not needs_encoder(list(meanings.values())):
        return matches
    classes = filter(None, map(rules.resolve, meanings))
    described = [f"{c.name}. {c.definition}".strip() for c in classes]
    texts, written_in = matcher.texts.without(rules.suppressed), language_of(" ".join(described))
    encoders = np.array([_encoder_for(written_in, language) for language in texts.languages])
    matches, work = matches.copy(), Workspace(report, cache=OUTPUTS_CACHE)
    for encoder in dict.fromkeys(encoders.tolist()):
        own = texts.take(rows := np.flatnonzero(encoders == encoder))
        try:
            alike = similarities(own, described, encoder, work)
        except CannotTrain as error:
            # A missing encoder is not worth a warning, because `train` and `doctor` report it.
            level = logging.WARNING if on_disk(encoder) else logging.INFO
            log.log(
                level,
                "No encoder is available, so classes with no known phrases are matched by name "
                "only. %s",
                error,
            )
        else:
            matches[rows] = with_similarities(matches[rows], list(meanings.values()), alike, own)
    return matches


def _encoder_for(*languages: str) -> str:
    """Return the encoder for these languages. One that the admin has set is used for them all."""
    is_english = all(language in ("en", "") for language in languages)
    chosen: str = settings.EMBEDDING_MODEL
    return chosen if is_english or chosen != MINILM else MULTILINGUAL_MINILM


def _summed(
    probabilities: NDArray[np.floating],
    answers: Sequence[Category | None],
    classes: Sequence[Category],
) -> Probabilities:
    becomes = np.array([[answer == category for category in classes] for answer in answers])
    return (probabilities @ becomes.reshape(len(answers), len(classes))).astype(np.float32)
