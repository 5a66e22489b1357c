"""Turning a name and a policy into a linear model's features. It is saved with the weights."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import cached_property, partial
from hashlib import sha256
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from classifier.constants import Fold
from classifier.dataset import Dataset, Indices, Texts
from classifier.reading.concepts import Amounts, Named, family_shares
from classifier.reading.counts import TALLIES, Counts, Field
from classifier.reading.gazetteer import Gazetteer
from classifier.reading.house_names import house_words
from classifier.reading.ngrams import FIELD_WIDTH, Occurrences, find_ngrams, hashed, stem, stretches
from classifier.reading.passages import Passages
from classifier.reading.roles import MentionRole
from classifier.reading.salience import Salience
from classifier.reading.sentences import sentences

LETTERS_AT_ONCE = 3_000_000
"""Bounds the memory that reading takes."""


class Found(NamedTuple):
    """Features of one field, with the text that each occurrence is in and how much it counts."""

    field: int
    in_name: bool
    occurrences: Occurrences
    owners: Indices
    amounts: Amounts


class Tally(StrEnum):
    """Where a concept was mentioned. The prior uses the sums of these mentions."""

    NAME = "name"
    POLICY = "policy"
    EXCLUDED = "excluded"

    def hashes(self, concepts: Sequence[str]) -> Indices:
        return hashed(f"{self} {concept}" for concept in concepts) + TALLIES * FIELD_WIDTH


class ReadTexts(NamedTuple):
    """`owners` says which text each sentence is in, and `weights` how much the sentence counts."""

    names: Passages
    sentences: Passages
    owners: Indices
    weights: Amounts


@dataclass(frozen=True, eq=False)
class TextFeaturizer:
    stem: int = 5
    stretch: int = 4
    """The lengths, in letters, of a policy word's stem and of a name's character n-grams."""
    lengths: Sequence[float] = (1.3, 0.8, 0.5, 0.45)
    """The length that each field's vector is scaled to."""
    role_weights: Sequence[float] = (1, 1.5, 0.6, 0.15, 0)
    """The weight of a mention in each `MentionRole`."""
    role_feature: float = 0.5
    name_weight: float = 2
    """A mention in the name counts as this many in the opening of the policy."""
    doubt: float = 0.5
    """Added to the sum of a family's mentions, so that one faint mention gets a small share."""
    wording_salience: float = 0.5
    """N-grams get their sentence's weight to this power, as IDF already discounts boilerplate."""
    house_words: Sequence[str] = ()
    salience: Salience | None = None
    """The weighting of sentences. With None, a policy is read as one sentence."""
    gazetteer: Gazetteer = field(default_factory=Gazetteer)

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """Learn the houses' names and boilerplate, from labelled and unlabelled texts alike."""
        gazetteer = Gazetteer.shipped().extended(data.knowledge)
        outside_test = data.texts.take(np.flatnonzero(~data.within(Fold.TEST)))
        return cls(
            house_words=house_words(data.texts.names, data.groups, gazetteer),
            salience=Salience.of(outside_test.policies),
            gazetteer=gazetteer,
        )

    @classmethod
    def from_json(cls, settings: dict[str, Any]) -> Self:
        salience, gazetteer = settings["salience"], Gazetteer.of(**settings["gazetteer"])
        parts: dict[str, Any] = {
            "salience": salience and Salience(**salience),
            "gazetteer": gazetteer,
        }
        return cls(**settings | parts)

    def as_json(self) -> dict[str, Any]:
        salience = self.salience and vars(self.salience)
        settings = {each.name: getattr(self, each.name) for each in fields(self)}
        return settings | {"salience": salience, "gazetteer": {"phrases": self.gazetteer.phrases}}

    @cached_property
    def digest(self) -> str:
        return sha256(json.dumps(self.as_json(), sort_keys=True).encode()).hexdigest()

    def count(self, texts: Texts, *, tallies_only: bool = False) -> Counts:
        letters = np.cumsum([len(policy) for policy in texts.policies])
        cuts = np.flatnonzero(np.diff(letters // LETTERS_AT_ONCE)) + 1
        parts = []
        for start, end in pairwise([0, *cuts, len(texts)]):
            read = self.read(texts.take(range(start, end)))
            found = [*(() if tallies_only else self.find(read)), *self._tallies(read)]
            parts.append(total(found, end - start))
        return Counts.stack(parts)

    def read(self, texts: Texts) -> ReadTexts:
        split = [sentences(policy) if self.salience else [policy] for policy in texts.policies]
        passages = [sentence for own in split for sentence in own]
        owners = np.repeat(np.arange(len(texts)), [len(own) for own in split])
        policy, weights = Passages.read(passages, self.gazetteer), np.ones(len(passages))
        if self.salience:
            weights = self.salience.weigh(passages, owners, policy.tokens, policy.mentions)
        names = Passages.read(texts.names, self.gazetteer, are_names=True)
        return ReadTexts(names, policy, owners, weights)

    def find(self, read: ReadTexts) -> Iterator[Found]:
        """Yield the features that a model learns from: n-grams and concepts."""
        policy, named = read.sentences.tokens, read.sentences.named
        name, titled = read.names.tokens, read.names.named
        owners, weights = read.owners[policy.rows], read.weights[policy.rows]
        masked = set(self.house_words)

        ngrams = find_ngrams(policy, partial(stem, letters=self.stem), masked)
        amounts = (weights**self.wording_salience * ~named.excluded(policy))[ngrams.first]
        yield Found(Field.POLICY, False, ngrams, owners[ngrams.first], amounts)
        ngrams = find_ngrams(name, partial(stretches, letters=self.stretch), masked)
        amounts = np.where(titled.excluded(name), 0.0, 1.0)[ngrams.first]
        yield Found(Field.NAME, True, ngrams, name.rows[ngrams.first], amounts)
        yield from self._concepts(
            named, owners[named.first], weights[named.first], titled, read.names.rows
        )

    def _tallies(self, read: ReadTexts) -> Iterator[Found]:
        names, policies = read.names, read.sentences
        for tally, passages, owners, weights in (
            (Tally.NAME, names, names.rows, 1.0),
            (Tally.POLICY, policies, read.owners[policies.rows], read.weights[policies.rows]),
        ):
            named, in_name = passages.named, tally == Tally.NAME
            said = weights * np.take(self.role_weights, named.roles)
            yield Found(TALLIES, in_name, named.features(tally), owners, said)
            excluded = weights * (named.roles == MentionRole.EXCLUDED)
            yield Found(TALLIES, in_name, named.features(Tally.EXCLUDED), owners, excluded)

    def _concepts(
        self, named: Named, owners: Indices, weights: Amounts, titled: Named, title_owners: Indices
    ) -> Iterator[Found]:
        """Yield the concept features. `named` is from the policies, `titled` from the names."""
        said = weights * np.take(self.role_weights, named.roles)
        in_role = weights * self.role_feature * (named.roles != MentionRole.PLAIN)
        yield Found(Field.CONCEPTS, False, named.features("policy"), owners, said)
        yield Found(Field.CONCEPTS, False, named.in_roles(), owners, in_role)

        in_title = np.take(self.role_weights, titled.roles)
        own = family_shares(title_owners, titled.families, in_title, self.doubt)
        yield Found(Field.SHARES, True, titled.features("name"), title_owners, own)
        shares = family_shares(
            np.concatenate([owners, title_owners]),
            np.concatenate([named.families, titled.families]),
            np.concatenate([said, self.name_weight * in_title]),
            self.doubt,
        )
        yield Found(Field.SHARES, False, named.features("both"), owners, shares[: len(said)])
        yield Found(Field.SHARES, True, titled.features("both"), title_owners, shares[len(said) :])


def total(found: Sequence[Found], n_texts: int) -> Counts:
    tables = [part.occurrences.hashes + part.field * FIELD_WIDTH for part in found]
    hashes, columns = np.unique(np.concatenate(tables), return_inverse=True)
    starts = np.cumsum([0, *map(len, tables)])
    ids = [start + part.occurrences.ids for start, part in zip(starts, found, strict=False)]
    cells = np.concatenate([part.owners for part in found]), columns[np.concatenate(ids)]
    amounts = np.concatenate([part.amounts for part in found], dtype=np.float32)
    # Sort by column, since columns have far fewer entries than rows.
    tf = sparse.csc_matrix((amounts, cells), (n_texts, len(hashes))).tocsr()
    tf.eliminate_zeros()
    sublinear = np.minimum(tf.data, 1 + np.log(tf.data.clip(min=1)))
    tf.data = np.where(
        tf.indices < np.searchsorted(hashes, TALLIES * FIELD_WIDTH), sublinear, tf.data
    )
    return Counts(hashes, tf)
