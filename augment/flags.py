"""Reasons for an expert to look at a sample before it trains."""

from collections.abc import Callable, Sequence
from enum import StrEnum

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer

from augment.facts import changed_figures, changes_negation
from augment.geometry import Space
from augment.methods import Method
from augment.samples import Sample

LEAST_SIMILARITY = 0.8
LEAST_SIMILARITY_TO_ANY = 0.5
"""An invented fund is meant to leave its source, but should still resemble some real fund."""
DUPLICATE_OVERLAP = 0.9
"""Jaccard index of two texts' word pairs."""

_WORD_PAIRS = HashingVectorizer(token_pattern=r"\S+", ngram_range=(2, 2), binary=True, norm=None)


Checks = dict["Flag", tuple[object, str]]
"""For each flag, whether it is raised and the reason to show if so."""


class Flag(StrEnum):
    DRIFT = "drift"
    LEAK = "leak"
    FIGURE = "figure"
    NEGATION = "negation"
    DUPLICATE = "duplicate"
    GUARDRAIL = "guardrail"
    MODEL = "model"

    @property
    def label(self) -> str:
        longer = {
            "figure": "Changed figure",
            "negation": "Changed negation",
            "duplicate": "Near-duplicate",
            "model": "Read as another class",
        }
        return longer.get(self, self.capitalize())


def flag_samples(
    samples: Sequence[Sample],
    space: Space,
    *,
    readings: Sequence[str],
    guardrail: Callable[[Sample], str] = lambda sample: "",
) -> list[dict[Flag, str]]:
    """Return each sample's flags, with their reasons.

    `readings` has the class that a model gives each sample, or a blank if it cannot tell.
    `guardrail` describes a sample's conflict with a keyword, if it has one.
    """
    repeats = near_duplicates(samples)
    flagged = []
    for row, sample in enumerate(samples):
        own_checks = _invention_checks if sample.method.invents else _rewording_checks
        conflict = guardrail(sample)
        checks = own_checks(sample, space, row) | {
            Flag.DUPLICATE: (row in repeats, "Nearly the same as a source or an earlier sample."),
            Flag.GUARDRAIL: (conflict, conflict),
            Flag.MODEL: (
                readings[row] not in ("", sample.label),
                f"A model classifies it as {readings[row]}.",
            ),
        }
        flagged.append({flag: reason for flag, (raised, reason) in checks.items() if raised})
    return flagged


def _rewording_checks(sample: Sample, space: Space, row: int) -> Checks:
    """A reworded policy must stay close to its source, and keep its facts."""
    sources = [source.policy for source in sample.sources]
    similarity, nearest = space.similarity[row], space.nearest_class[row]
    changes = ", ".join(changed_figures(sample.text, sources))
    return {
        Flag.DRIFT: (
            similarity < LEAST_SIMILARITY,
            f"Only {similarity:.0%} similar to its source.",
        ),
        Flag.LEAK: (space.leaks[row], f"Closer to {nearest} than to its own class."),
        Flag.FIGURE: (changes, f"The sample {changes}."),
        Flag.NEGATION: (
            changes_negation(sample.text, sources),
            "The sample adds or drops a negation.",
        ),
    }


def _invention_checks(sample: Sample, space: Space, row: int) -> Checks:
    """An invented fund may change any fact, but must move towards its class."""
    similarity = (space.originals.vectors @ space.augments.vectors[row]).max()
    return {
        Flag.DRIFT: (
            similarity < LEAST_SIMILARITY_TO_ANY,
            f"Only {similarity:.0%} similar to the nearest real policy.",
        ),
        Flag.LEAK: (
            space.leaks[row],
            f"This text is more like the real funds of {space.nearest_class[row]} than those of "
            f"{sample.label}. Check that it describes a fund of {sample.label}.",
        ),
    }


def near_duplicates(samples: Sequence[Sample]) -> set[int]:
    """Return the indices of samples that nearly repeat a source or an earlier sample."""
    found = set()
    for label in {sample.label for sample in samples}:
        rows = [row for row, sample in enumerate(samples) if sample.label == label]
        # A swap of a single word is nearly the same as its source, and rightly so.
        copied = (samples[row] for row in rows if samples[row].method is not Method.SWAP)
        sources = list({source.policy for sample in copied for source in sample.sources})
        pairs = _WORD_PAIRS.transform(sources + [samples[row].text for row in rows])
        sizes = pairs.getnnz(axis=1)
        by_pair = pairs.T.tocsr()
        for place, row in enumerate(rows, start=len(sources)):
            shared = (pairs[place] @ by_pair).toarray()[0, :place]
            overlap = shared / np.maximum(1, sizes[place] + sizes[:place] - shared)
            if overlap.max(initial=0) >= DUPLICATE_OVERLAP:
                found.add(row)
    return found
