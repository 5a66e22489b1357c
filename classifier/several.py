"""Learning a taxonomy that allows several classes, as a yes-or-no question per class.

This is known as binary relevance. A recipe sees only ordinary targets, and its answers are
multiplied back into combinations. So a combination that no fund has had can be suggested, and the
confidence covers all of a fund's classes at once.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from classifier.combinations import class_counts, joined, parts_of
from classifier.dataset import UNKNOWN, Dataset, Probabilities, Target
from classifier.prior.meanings import Meaning

NO, YES = ANSWERS = ("no", "yes")
MOST_CERTAIN = 1 - 1e-6


def question(taxonomy: str, category: str) -> str:
    """Return the name of one class's target. Keys have no spaces, so no taxonomy has this name."""
    return f"{taxonomy} {category}"


def is_learned(taxonomy: str, learned: Iterable[str]) -> bool:
    return any(name == taxonomy or name.startswith(question(taxonomy, "")) for name in learned)


def as_questions(data: Dataset) -> Dataset:
    """Replace each target that allows several classes with a yes-or-no target per class."""
    targets = {}
    for taxonomy, target in data.targets.items():
        if not target.multiple:
            targets[taxonomy] = target
            continue
        for category in sorted({part for key in target.classes for part in parts_of(key)}):
            targets[question(taxonomy, category)] = _yes_or_no(target, category)
    return replace(data, targets=targets)


def combine(
    taxonomy: str,
    answers: Mapping[str, Probabilities],
    sizes: Mapping[str, int],
    also: Collection[str] = (),
) -> tuple[tuple[str, ...], Probabilities]:
    """Turn yes-or-no answers into combinations, and each fund's probability for each.

    The combinations are every fund's likeliest one, plus those in `also` or, without `also`, every
    fund's second likeliest. `sizes` counts the labels by combination. A class that was too rare or
    too common to learn gets its share of the labels as its probability in every fund.
    """
    counts, funds = class_counts(sizes), sum(sizes.values())
    classes = sorted(counts)
    asked = {c: answers[name] for c in classes if (name := question(taxonomy, c)) in answers}
    yes = np.full((len(next(iter(asked.values()))), len(classes)), np.nan)
    for column, category in enumerate(classes):
        if category in asked:
            yes[:, column] = asked[category][:, ANSWERS.index(YES)]
    unscored = np.isnan(yes).all(axis=1)
    yes = np.where(np.isnan(yes), [counts[c] / funds for c in classes], yes)
    yes = yes.clip(1 - MOST_CERTAIN, MOST_CERTAIN)

    best = yes[~unscored] > 0.5
    second = best.copy()
    second[np.arange(len(best)), np.abs(yes[~unscored] - 0.5).argmin(axis=1)] ^= True
    found = np.unique(best if also else np.vstack([best, second]), axis=0)
    keys = sorted({*also, *(joined(np.array(classes)[row].tolist()) for row in found)})
    has = np.array([np.isin(classes, parts_of(key)) for key in keys]).reshape(-1, len(classes))
    logs = np.log(yes) @ has.T + np.log1p(-yes) @ ~has.T
    probabilities = np.exp(logs).astype(np.float32)
    probabilities[unscored] = np.nan
    return tuple(keys), probabilities


def with_classes(target: Target, classes: tuple[str, ...]) -> Target:
    """Renumber a target's labels for a longer list of combinations."""
    moved = np.array([*(classes.index(key) for key in target.classes), UNKNOWN])
    adjacent = np.zeros((len(classes), len(classes)), dtype=bool)
    adjacent[np.ix_(moved[:-1], moved[:-1])] = target.adjacent
    augments = tuple(replace(a, label=int(moved[a.label])) for a in target.augments)
    return replace(
        target, classes=classes, labels=moved[target.labels], adjacent=adjacent, augments=augments
    )


def _yes_or_no(target: Target, category: str) -> Target:
    answer = np.array([*(int(category in parts_of(key)) for key in target.classes), UNKNOWN])
    return Target(
        classes=ANSWERS,
        labels=answer[target.labels],
        adjacent=np.zeros((2, 2), dtype=bool),
        suppressed=target.suppressed,
        unstated=target.unstated,
        augments=tuple(replace(a, label=int(answer[a.label])) for a in target.augments),
        names={NO: f"Not {(name := target.names.get(category, category))}", YES: name},
        meanings=yes_or_no_meanings(target.meanings[category])
        if category in target.meanings
        else {},
    )


def yes_or_no_meanings(meaning: Meaning) -> dict[str, Meaning]:
    """Return the meanings of "yes" and "no" for a class. A text that says nothing means "no"."""
    yes = replace(meaning, is_catch_all=False, takes_silence=False)
    return {NO: Meaning(is_catch_all=True, takes_silence=True), YES: yes}
