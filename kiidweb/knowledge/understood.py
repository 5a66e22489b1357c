"""How each class of a taxonomy was understood, in plain words and with example funds."""

from dataclasses import dataclass

import numpy as np

from classifier.dataset import Mask
from classifier.prior.descriptions import describe
from classifier.prior.meanings import Meaning, Meanings
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.training_sets import read_texts, text_of
from kiidweb.knowledge.matching import Matcher
from kiidweb.knowledge.meanings import corrections_of, meanings_of
from kiidweb.taxonomy.models import Taxonomy

FUNDS_READ = 1000
EXAMPLES = 3
LEAST_MATCH = 0.3
"""A fund is an example of its best class only if it matches that class better than this."""


@dataclass(frozen=True)
class ExampleFund:
    id: int
    name: str


@dataclass(frozen=True)
class UnderstoodClass:
    name: str
    understood: bool
    means: list[str]
    """A line in plain words for each thing that a fund must meet."""
    phrases: list[str]
    same_as: list[str]
    """The other classes that were understood in the same way."""
    catch_all: bool
    takes_silent_funds: bool
    correction: str
    funds: int
    """How many of the sampled funds fit this class."""
    examples: list[ExampleFund]


@dataclass(frozen=True)
class Understood:
    classes: list[UnderstoodClass]
    funds_read: int
    """The size of the sample of funds, counting only those to which the taxonomy seems to apply."""
    chosen_catch_all: str

    @property
    def unclear(self) -> list[UnderstoodClass]:
        return [each for each in self.classes if each.same_as or not each.understood]


def understood(taxonomy: Taxonomy) -> Understood:
    rules, meanings, corrections = taxonomy.rules, meanings_of(taxonomy), corrections_of(taxonomy)
    every = Fund.objects.order_by("pk").annotate(document_id=text_of("policy"))
    funds = list(every.values("pk", "name", "document_id"))
    funds = funds[:: 1 + len(funds) // FUNDS_READ]
    matcher = Matcher(read_texts([f["name"] for f in funds], [f["document_id"] for f in funds]))
    applies = _seems_to_apply(taxonomy, matcher)
    matches, of_blank = matcher.together(taxonomy), matcher.of_blank(taxonomy)[0]
    if rules.multiple:
        fitting = matches > 0.5
    else:
        fitting = (matches == matches.max(axis=1, keepdims=True, initial=0)) & (
            matches > LEAST_MATCH
        )

    classes = []
    for column, (key, meaning) in enumerate(meanings.items()):
        rows = np.flatnonzero(fitting[:, column] & applies)
        best = rows[np.argsort(-matches[rows, column], kind="stable")[:EXAMPLES]]
        classes.append(
            UnderstoodClass(
                name=rules.name_of(key),
                understood=meaning.is_understood,
                means=describe(meaning),
                phrases=list(meaning.phrases),
                same_as=[rules.name_of(other) for other in _twins(key, meaning, meanings)],
                catch_all=meaning.is_catch_all and not rules.multiple,
                takes_silent_funds=bool(of_blank[column] > 0.5),
                correction=corrections[key].means if key in corrections else "",
                funds=len(rows),
                examples=[ExampleFund(funds[row]["pk"], funds[row]["name"]) for row in best],
            )
        )
    chosen = (key for key in meanings if key in corrections and corrections[key].is_catch_all)
    return Understood(classes, int(applies.sum()), rules.name_of(next(chosen, "")))


def _twins(key: str, meaning: Meaning, meanings: Meanings) -> list[str]:
    """Return the keys of the other classes that were understood in exactly the same way."""
    return [
        other
        for other, its in meanings.items()
        if other != key and meaning.concepts
        if (its.concepts, its.excluded) == (meaning.concepts, meaning.excluded)
    ]


def _seems_to_apply(taxonomy: Taxonomy, matcher: Matcher) -> Mask:
    """Guess which funds the taxonomy applies to, from their best match in its conditions."""
    applies, scheme = np.ones(len(matcher.texts), dtype=bool), matcher.scheme
    for ruling in matcher.taxonomies:
        keys = list(matcher.meanings(ruling))
        if keys and ruling.key in scheme.conditions.get(taxonomy.key, ()):
            met = [scheme.meets(taxonomy.key, ruling.key, ruling.rules.resolve(k)) for k in keys]
            applies &= np.array([m is not False for m in met])[matcher.together(ruling).argmax(1)]
    return applies
