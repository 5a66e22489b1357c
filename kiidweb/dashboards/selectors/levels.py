"""A taxonomy's funds and scores, rolled up to a level of its hierarchy."""

from collections import Counter
from typing import NamedTuple

from kiidweb.corpus.census.current import Census
from kiidweb.corpus.selectors.ground_truth import label_keys
from kiidweb.runs.selectors.grades import ENOUGH_TO_JUDGE, Grade
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category


class LevelRow(NamedTuple):
    """A class with its subclasses. A test fund is right if the model chose any of those."""

    category: Category
    path: str
    funds: int
    tested: int
    right: int

    @property
    def share_right(self) -> float | None:
        return self.right / self.tested if self.tested >= ENOUGH_TO_JUDGE else None


def rolled_up(taxonomy: Taxonomy, level: int, grade: Grade | None, language: str) -> list[LevelRow]:
    rules, census = taxonomy.rules, Census()

    def ancestors(key: str | None) -> set[Category]:
        """The answer's class and its ancestors, from the top of the hierarchy to `level`."""
        answer = rules.resolve(key)
        return {c for part in answer.parts for c in rules.path(part)[:level]} if answer else set()

    sizes, tested, right = Counter[Category](), Counter[Category](), Counter[Category]()
    for key, count in label_keys(census, taxonomy).counts(census.live_in(language)).items():
        sizes.update(dict.fromkeys(ancestors(key), count))
    if grade:
        keys, pairs = grade.test.classes, zip(grade.test.truth, grade.test.predicted, strict=True)
        for (truth, predicted), count in Counter(pairs).items():
            tested.update(dict.fromkeys(ancestors(keys[truth]), count))
            right.update(dict.fromkeys(ancestors(keys[truth]) & ancestors(keys[predicted]), count))
    return [
        LevelRow(category, path, sizes[category], tested[category], right[category])
        for category, path in rules.choices
        if len(rules.path(category)) <= level
    ]
