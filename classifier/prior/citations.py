"""The sentences of a policy that state a class, as a person would cite them."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifier.dataset import Mask, Texts
from classifier.phrases import phrase_pattern
from classifier.prior.facets import KNOWN, family_of
from classifier.prior.matching import Claims, claimed_concepts, columns_of
from classifier.prior.meanings import Meaning
from classifier.prior.profiles import Amounts, all_concepts, as_stated
from classifier.reading.gazetteer import Gazetteer
from classifier.reading.passages import Passages
from classifier.reading.sentences import Span, sentence_spans

ROLES = (1, 1.5, 0.6, 0.1, 0)
"""The weight of a mention in each `Role`."""
FAINTEST = 0.5
"""The least weight that a cited sentence needs. "Up to 10% in bonds" weighs less than this."""
LEAST_SHARE = 0.6
"""The least share of what the sentence says in that facet that must be about the class."""
CUES = {"cue:classification": 3, "cue:mainly": 1.6, "cue:objective": 1.5, "cue:benchmark": 1}
"""What a sentence is worth as a quote if it has one of these cues of an investment policy."""
SUSTAINABILITY = 0.25
"""The discount for ESG sentences, which name many sectors and places only to rule them out."""
HALF_WAY = 300
"""The number of words after which a sentence is worth half."""
LEAST_WORTH = 0.25
BESIDE = 4
"""How many tokens may separate a vague word from a word for the fund's holdings."""
MOST_SENTENCES = 300
SHORTLIST = 4


class Citations(NamedTuple):
    spans: list[Span]
    """The sentences that state the class, the best first."""
    in_name: bool
    """Whether the fund's name states the class."""
    is_silent: bool
    """Whether the name and policy say almost nothing about the facet that decides the class."""


class Citer:
    """Reads some policies once, and then finds the sentences that support any class."""

    def __init__(self, texts: Texts, gazetteer: Gazetteer) -> None:
        self.texts = texts
        self.spans = [sentence_spans(policy)[:MOST_SENTENCES] for policy in texts.policies]
        self.starts = np.cumsum([0, *map(len, self.spans)])
        passages = [
            p[a:b] for p, own in zip(texts.policies, self.spans, strict=True) for a, b in own
        ]
        self.concepts = all_concepts(gazetteer)

        read = Passages.read(passages, gazetteer)
        mentioned = self._mentioned(read, _are_telling(read))
        self.sentences = as_stated(mentioned, self.concepts)
        names = Passages.read(texts.names, gazetteer, are_names=True)
        self.names = as_stated(self._mentioned(names, True), self.concepts)
        self.is_on_esg = mentioned[:, self.concepts.index("theme:sustainable")] > 0

        holdings = [family_of(concept) in ("asset", "index", "hint") for concept in self.concepts]
        self.worth = np.where(mentioned[:, holdings].any(axis=1), 0.7, 0.15)
        for cue, weight in CUES.items():
            self.worth = np.maximum(self.worth, weight * read.with_cue(cue))
        words = np.bincount(read.tokens.rows, minlength=len(passages))
        before = words.cumsum() - words
        before -= np.repeat(np.append(before, 0)[self.starts[:-1]], np.diff(self.starts))
        self.worth /= 1 + before / HALF_WAY

    def cite(self, row: int, meanings: Sequence[Meaning], wanted: Sequence[int]) -> Citations:
        """Return the sentences of one fund's policy that state a class.

        `wanted` holds indices into `meanings`: one class, or all the classes under a parent.
        """
        claims = claimed_concepts(meanings, self.concepts)
        own, rows = self.spans[row], slice(*self.starts[row : row + 2])
        worth, in_name, heard = np.zeros(len(own)), False, 0.0
        for index in wanted:
            uncited = set(KNOWN["not_cited"]).difference(meanings[index].concepts)
            cited = {facet: concepts - uncited for facet, concepts in claims[index].items()}
            stated, said = self._stated(self.sentences[rows], cited)
            is_green = any(
                family_of(c) == "theme" or c == "sector:ecology" for c in meanings[index].concepts
            )
            stated *= np.where(self.is_on_esg[rows] & (not is_green), SUSTAINABILITY, 1)
            worth = np.maximum(worth, stated * self.worth[rows])
            named, in_title = self._stated(self.names[row : row + 1], claims[index])
            in_name |= bool(named[0])
            heard = max(heard, said.max(initial=0), in_title[0])
            if meanings[index].phrases:
                search = phrase_pattern(meanings[index].phrases).search
                policy = self.texts.policies[row]
                worth += [bool(search(policy, start, end)) for start, end in own]
                in_name |= bool(search(self.texts.names[row]))
        best = [i for i in np.argsort(-worth, kind="stable")[:SHORTLIST] if worth[i] >= LEAST_WORTH]
        return Citations([own[i] for i in best], in_name, heard < FAINTEST)

    def _stated(
        self, said: Amounts, claims: Claims
    ) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
        """Return, for each passage, how clearly it states the class and how much it says in all.

        Both are measured in the class's most specific facet. For "Absolute return (bond)", that is
        the strategy and not the asset.
        """
        if not claims:
            return np.zeros(len(said)), np.zeros(len(said))
        facet = max(claims, key=lambda facet: facet.rank * (facet.usual not in claims[facet]))
        own = said[:, columns_of(claims[facet], self.concepts)].sum(axis=1)
        total = said[:, columns_of(facet, self.concepts)].sum(axis=1) if facet.usual else own
        share = own / total.clip(min=1e-6)
        is_stated = (own >= FAINTEST) & (share >= LEAST_SHARE)
        return is_stated * share * np.sqrt(own.clip(max=3)), total

    def _mentioned(self, read: Passages, counted: Mask | bool) -> Amounts:
        """Return how much each passage mentions each concept, weighted by each mention's role."""
        named, mentioned = read.named, np.zeros((read.tokens.passages, len(self.concepts)), "f")
        places = {concept: place for place, concept in enumerate(self.concepts)}
        columns = np.array([places[named.concepts[i]] for i in named.ids.tolist()], dtype=np.int64)
        np.add.at(mentioned, (read.rows, columns), np.take(ROLES, named.roles) * counted)
        return mentioned


def _are_telling(read: Passages) -> Mask:
    """Return which entries of `read.named` can count as evidence.

    A vague word counts only near a word for the fund's holdings, or in a stated classification.
    """
    tokens, mentions, named = read.tokens, read.mentions, read.named
    is_anchor = np.array([any(map(_anchors, meaning)) for meaning in mentions.meanings])
    everyday = _everyday_words().mentions(tokens)
    # A longer phrase that only starts with such a word, as "corporate bonds" does, is not vague.
    ends = np.zeros((2, len(tokens.ids)), dtype=np.int64)
    for row, kind in enumerate(("vague_words", "empty_words")):
        ends[row, everyday.starts[everyday.naming(kind)]] = everyday.ends[everyday.naming(kind)]
    is_vague, is_empty = ends[:, named.first] == named.last + 1

    at_anchor = np.zeros(len(tokens.ids), dtype=bool)
    anchors = is_anchor[mentions.senses] & (ends[:, mentions.starts] != mentions.ends).all(axis=0)
    at_anchor[mentions.starts[anchors]] = at_anchor[mentions.ends[anchors] - 1] = True
    around = (named.first[:, None] + np.arange(-BESIDE, BESIDE + 2)).clip(0, len(tokens.ids) - 1)
    is_anchored = (at_anchor[around] & (tokens.rows[around] == read.rows[:, None])).any(axis=1)
    is_stated_class = read.with_cue("cue:classification")[read.rows]
    return is_stated_class | (~is_empty & (is_anchored | ~is_vague))


def _anchors(concept: str) -> bool:
    """Return whether a concept is about holdings, so that a vague word beside it can count."""
    is_holding = family_of(concept) == "asset" and KNOWN["weights"].get(concept, 1) > FAINTEST
    return is_holding or concept.startswith(
        ("index:", "hint:companies", "cue:markets", "cue:maturity")
    )


@cache
def _everyday_words() -> Gazetteer:
    kinds = ("vague_words", "empty_words")
    return Gazetteer({phrase: [kind] for kind in kinds for phrase in KNOWN[kind]})
