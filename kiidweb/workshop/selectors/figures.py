"""The figures of each class: its funds, its houses, and how often the model gets it right."""

from collections import Counter, defaultdict

import numpy as np
from pydantic import BaseModel, Field

from classifier.constants import FEWEST_TO_LEARN
from classifier.held_out import HeldOut
from kiidweb.core.coded_columns import Mask
from kiidweb.corpus.census.columns import HOUSES, OutcomeFacts
from kiidweb.corpus.census.current import Census, how_many
from kiidweb.corpus.models import RULE, UNSTATED, Status
from kiidweb.corpus.selectors.ground_truth import label_keys
from kiidweb.corpus.selectors.labels import class_sizes
from kiidweb.runs.selectors.fits import active_fit, current_held_out
from kiidweb.runs.selectors.grades import ENOUGH_TO_JUDGE, Grade
from kiidweb.taxonomy.classes import listed
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.selectors import get_version


class EstimatedScores(BaseModel):
    """Scores of the active model over funds whose house it never saw, with no retraining."""

    funds: int
    macro_f1: float
    soft_macro_f1: float
    accuracy: float
    soft_accuracy: float

    @classmethod
    def of(cls, predictions: HeldOut | None) -> "EstimatedScores | None":
        if not predictions:
            return None
        return cls(funds=len(predictions), **predictions.scores().as_dict())


class ClassFigures(BaseModel):
    """A class with its figures. `funds` and `houses` include those of the classes under it."""

    key: str
    name: str
    code: str
    names: dict[str, str]
    parent: str | None
    level: int
    definition: str
    former_names: list[str]
    funds: int
    houses: int
    tested: int = Field(description="Its test funds, as the dashboards count them.")
    right: int = Field(description="How many of those the model gives this class.")
    f1: float | None = Field(description="Cross-validated by house, over all labelled funds.")
    too_small: bool

    @property
    def share_right(self) -> float | None:
        return self.right / self.tested if self.tested >= ENOUGH_TO_JUDGE else None


class RetiredClass(BaseModel):
    """A class that was merged or split or, if both fields are empty, dropped."""

    name: str
    merged_into: str | None
    split_into: list[str]
    funds: int


def held_out(taxonomy: Taxonomy, rules: Rules | None = None) -> HeldOut | None:
    """Return the active model's held-out predictions, mapped to these rules or the current ones.

    The result is None if there is no model, or if it would have to be refitted for these rules.
    """
    rules = rules or taxonomy.rules
    if needs_refit(taxonomy, rules):
        return None
    return current_held_out(taxonomy, rules) or None


def is_restructured(taxonomy: Taxonomy) -> bool:
    """Whether conditions, splits or the number of classes changed since its model was fitted."""

    def structure(rules: Rules) -> object:
        return rules.applies_when, rules.multiple, {c.key for c in rules.categories if c.split_into}

    fit = active_fit(taxonomy)
    then = get_version(taxonomy, fit.taxonomy_version) if fit else taxonomy
    return structure(then.rules) != structure(taxonomy.rules)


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
    """Count the live funds that are labelled with each key, without following merges or drops."""
    census = Census()
    counts = census.labels(taxonomy).map(lambda label: label.category).counts(census.live)
    return {key: funds for key, funds in counts.items() if key != UNSTATED}


def keys_in_use(taxonomy: Taxonomy) -> set[str]:
    return set(taxonomy.labels.values_list("category", flat=True).distinct())


def class_figures(taxonomy: Taxonomy, predictions: HeldOut | None) -> list[ClassFigures]:
    rules, (funds, houses) = taxonomy.rules, _funds_and_houses(taxonomy)
    scores = predictions.class_scores() if predictions else {}
    tested = grade.test.class_scores() if (grade := Grade.today(active_fit(taxonomy))) else {}
    to_learn_from = class_sizes(taxonomy)
    return [
        ClassFigures(
            key=c.key,
            name=c.name,
            code=c.code,
            names=dict(c.names),
            parent=parent.name if (parent := rules.parent_of(c)) else None,
            level=len(rules.path(c)),
            definition=c.definition,
            former_names=rules.former_names(c.key),
            funds=funds[c.key],
            houses=houses[c.key],
            tested=tested[c.key].funds if c.key in tested else 0,
            right=round(tested[c.key].funds * tested[c.key].recall) if c.key in tested else 0,
            f1=scores[c.key].f1 if c.key in scores else None,
            too_small=to_learn_from[c.key] < FEWEST_TO_LEARN and c in rules.to_learn,
        )
        for c in rules.outline
    ]


def _funds_and_houses(taxonomy: Taxonomy) -> tuple[Counter[str], Counter[str]]:
    """By class key, how many funds are in the class or under it, and of how many houses."""
    rules, census, funds = taxonomy.rules, Census(), Counter[str]()
    houses = census.column(HOUSES)
    has_house = defaultdict[str, Mask](lambda: np.zeros(len(houses.values), dtype=bool))
    keys = label_keys(census, taxonomy)
    if rules.decision_table or rules.category_table:
        by_rule = census.outcomes(taxonomy).map(_class_given_by_a_rule).only(census.live)
        keys = by_rule.combine(keys, lambda ruled, label: ruled or label)
    for key, fund_ids in keys.rows_by_value().items():
        answer = rules.resolve(key)
        for counted in {c.key for part in answer.parts for c in rules.path(part)} if answer else ():
            funds[counted] += len(fund_ids)
            has_house[counted][houses.codes[fund_ids]] = True
    # The first value is the blank house.
    return funds, Counter({key: how_many(seen[1:]) for key, seen in has_house.items()})


def _class_given_by_a_rule(outcome: OutcomeFacts) -> str:
    return outcome.category if outcome.source == RULE and outcome.status == Status.DECIDED else ""


def retired_classes(taxonomy: Taxonomy) -> list[RetiredClass]:
    rules = taxonomy.rules
    funds: Counter[str | None] = Counter()
    for key, count in stored_counts(taxonomy).items():
        funds.update(
            {rules.find(part): count for part in (listed(key) if rules.multiple else [key])}
        )
    return [
        RetiredClass(
            name=category.name,
            merged_into=category.merged_into and rules.name_of(category.merged_into),
            split_into=[heir.name for heir in rules.heirs(category) if heir is not category],
            funds=funds[category.key],
        )
        for category in rules.categories
        if not category.is_live
    ]
