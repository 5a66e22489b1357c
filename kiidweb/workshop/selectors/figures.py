"""How each class stands: its funds, its houses, and how well the model knows it."""

from collections import Counter, defaultdict

from django.db.models import Count
from pydantic import BaseModel

from classifier.dataset import FEWEST_TO_LEARN
from classifier.held_out import HeldOut
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.labels import class_sizes
from kiidweb.runs.selectors.fits import active_fit, current_held_out
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.selectors import get_version


class Estimate(BaseModel):
    """Scores of the active model over funds whose house it never saw, with no retraining."""

    funds: int
    macro_f1: float
    soft_macro_f1: float
    accuracy: float
    soft_accuracy: float

    @classmethod
    def of(cls, predictions: HeldOut | None) -> "Estimate | None":
        if predictions is None:
            return None
        return cls(funds=len(predictions), **predictions.scores().as_dict())


class ClassFigures(BaseModel):
    key: str
    name: str
    definition: str
    former_names: list[str]
    funds: int
    houses: int
    f1: float | None
    too_small: bool


class RetiredClass(BaseModel):
    """A class that was merged or, with nothing in `merged_into`, dropped."""

    name: str
    merged_into: str | None
    funds: int


def held_out(taxonomy: Taxonomy, rules: Rules | None = None) -> HeldOut | None:
    """The active model's held-out predictions under some rules, if it can speak for them."""
    rules = rules or taxonomy.rules
    if needs_refit(taxonomy, rules):
        return None
    return current_held_out(taxonomy, rules) or None


def needs_refit(taxonomy: Taxonomy, rules: Rules) -> bool:
    """Whether the rules ask for a class that was merged or dropped when the model was fitted."""
    fit = active_fit(taxonomy)
    if fit is None:
        return False
    learned = get_version(taxonomy, fit.taxonomy_version).rules
    return any(
        (end := learned.resolve(key)) is None or rules.resolve(end.key) != rules.resolve(key)
        for key in stored_counts(taxonomy)
        if learned.named(key) and rules.resolve(key)
    )


def stored_counts(taxonomy: Taxonomy) -> dict[str, int]:
    """How many live funds are labelled with each key, before any rule."""
    labels = taxonomy.labels.filter(fund__state=Fund.State.LIVE)
    counts = labels.values_list("category").annotate(Count("fund"))
    return {key: count for key, count in counts if taxonomy.rules.follow(key)}


def keys_in_use(taxonomy: Taxonomy) -> set[str]:
    return set(taxonomy.labels.values_list("category", flat=True).distinct())


def class_figures(taxonomy: Taxonomy, predictions: HeldOut | None) -> list[ClassFigures]:
    rules = taxonomy.rules
    funds: Counter[str] = Counter()
    houses = defaultdict(set)
    labels = taxonomy.labels.filter(fund__state=Fund.State.LIVE)
    for key, house, count in labels.values_list("category", "fund__house").annotate(Count("fund")):
        if category := rules.resolve(key):
            funds[category.key] += count
            houses[category.key].add(house)
    f1 = {}
    if predictions:
        scores = predictions.scores()
        per_class = zip(predictions.classes, scores.f1, scores.support, strict=True)
        f1 = {key: value for key, value, support in per_class if support}
    to_learn_from = class_sizes(taxonomy)
    return [
        ClassFigures(
            key=category.key,
            name=category.name,
            definition=category.definition,
            former_names=rules.former_names(category.key),
            funds=funds[category.key],
            houses=len(houses[category.key] - {""}),
            f1=f1.get(category.key),
            too_small=to_learn_from[category.key] < FEWEST_TO_LEARN,
        )
        for category in rules.classes
    ]


def retired_classes(taxonomy: Taxonomy) -> list[RetiredClass]:
    rules = taxonomy.rules
    funds: Counter[str | None] = Counter()
    for key, count in stored_counts(taxonomy).items():
        funds[rules.find(key)] += count
    return [
        RetiredClass(
            name=category.name,
            merged_into=category.merged_into and rules.name_of(category.merged_into),
            funds=funds[category.key],
        )
        for category in rules.categories
        if not category.is_live
    ]
