"""How well texts fit the classes of the live taxonomies, by what those classes mean."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from classifier.dataset import Mask, Texts
from classifier.prior.guesses import decided_together
from classifier.prior.matching import Matches, match_classes, say_nothing
from classifier.prior.meanings import Meaning
from classifier.prior.profiles import Profiles
from classifier.several import yes_or_no_meanings
from kiidweb.knowledge.meanings import meanings_of
from kiidweb.knowledge.selectors import gazetteer
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies, scheme_of

BLANK = Texts([""], [""], [""])


class Matcher:
    """Scores texts against each class's meaning. A result has one column per class."""

    def __init__(self, texts: Texts) -> None:
        self.texts, self.taxonomies = texts, list(live_taxonomies())
        self.scheme, known = scheme_of(self.taxonomies), gazetteer()
        self._profiles = cache(lambda hidden: Profiles.read(texts.without(hidden), known))
        self._of_blank = Profiles.read(BLANK, known)
        self.meanings = cache(meanings_of)
        self.alone = cache(self._alone)

    def together(self, taxonomy: Taxonomy) -> Matches:
        """Score a taxonomy's classes, also using the taxonomies whose conditions depend on it.

        A text that names a credit rating, for example, is evidence that the asset class is Bond.
        """
        classes = list(map(taxonomy.rules.resolve, self.meanings(taxonomy)))
        dependents = [
            (
                np.array([bool(self.scheme.meets(other.key, taxonomy.key, c)) for c in classes]),
                (self.alone(other) - self.of_blank(other)).clip(min=0),
            )
            for other in self.taxonomies
            if taxonomy.key in self.scheme.conditions[other.key]
        ]
        own = self.alone(taxonomy)
        return decided_together(own, dependents) if dependents and classes else own

    def of_blank(self, taxonomy: Taxonomy) -> Matches:
        """Return one row of scores, for a fund whose name and policy are empty."""
        return _match(taxonomy, list(self.meanings(taxonomy).values()), self._of_blank, BLANK)

    def silent(self, taxonomy: Taxonomy) -> Mask:
        """Return which texts say nothing about any of a taxonomy's classes."""
        profiles = self._profiles(taxonomy.rules.suppressed)
        return say_nothing(list(self.meanings(taxonomy).values()), profiles)

    def _alone(self, taxonomy: Taxonomy) -> Matches:
        hidden, meanings = taxonomy.rules.suppressed, list(self.meanings(taxonomy).values())
        return _match(taxonomy, meanings, self._profiles(hidden), self.texts.without(hidden))


def _match(
    taxonomy: Taxonomy, meanings: Sequence[Meaning], profiles: Profiles, texts: Texts
) -> Matches:
    if not meanings:
        return np.zeros((len(texts), 0), dtype=np.float32)
    if not taxonomy.rules.multiple:
        return match_classes(meanings, profiles, texts)
    questions = (list(yes_or_no_meanings(meaning).values()) for meaning in meanings)
    answers = [match_classes(question, profiles, texts) for question in questions]
    return np.column_stack([each[:, 1] / each.sum(axis=1) for each in answers])
