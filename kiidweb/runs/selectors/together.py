"""Choosing a fund's suggestions together, so that none goes against a rule or a category table.

Each taxonomy has its own model, which knows nothing of the others. The category is chosen first,
with the support of the class models, and the classes are then chosen among those that it allows.
"""

import math
from collections.abc import Mapping

from kiidweb.corpus.deciding import Reading, Stored
from kiidweb.corpus.derivation import Methodology
from kiidweb.corpus.explanations import explain
from kiidweb.corpus.fund_inputs import FundInputs
from kiidweb.corpus.models import Source
from kiidweb.runs.selectors.suggestions import ScoredClass, Suggested
from kiidweb.taxonomy.category_tables import CategoryTable
from kiidweb.taxonomy.rules import Category, Rules

CLASS_WEIGHT = 0.5
"""The class models learn from the same labels as the category's, so each counts for less."""
UNRANKED = 0.01
"""The share of a class that is not among a model's likeliest."""

Suggestions = dict[int, Suggested]
"""By taxonomy id."""


def together(
    methodology: Methodology, fund: FundInputs, own: Suggestions, *, with_decided: bool = False
) -> Suggestions:
    """What to suggest in place of the models' `own` suggestions.

    Beside a class that is decided already, a suggestion is a second opinion and may differ from it.
    `with_decided` gives the class that a rule or a category table decides in its place.
    """
    known, found = methodology.read_fund(fund), dict(own)
    for key, table in methodology.scheme.category_tables.items():
        _choose_category(methodology, table, methodology.ids[key], known, found)
    guessed = {pk for pk in found if pk in known and not known[pk].source}
    fund = fund.with_labels({pk: Stored(found[pk].category.key, Source.MODEL) for pk in guessed})
    readings = methodology.read_fund(fund)
    for pk in methodology.in_tables:
        reading, is_decided = readings[pk], bool(known[pk].source)
        if reading.applies is False or (is_decided and not with_decided):
            continue
        if reading.by_table and reading.category:
            is_sure = is_decided and known[pk].category == reading.category
            if is_sure or pk not in found or found[pk].category != reading.category:
                rests_on = () if is_sure else _inputs(methodology, pk, guessed)
                found[pk] = _by_table(methodology, fund, pk, reading.category, rests_on, own)
        elif pk in guessed and not reading.source:
            del found[pk]
    return found


def _choose_category(
    methodology: Methodology,
    table: CategoryTable,
    pk: int,
    known: Mapping[int, Reading],
    found: Suggestions,
) -> None:
    """Put the best category that fits first in `found`, and then the classes that it allows."""
    ids = {key: methodology.ids[key] for key in table.columns}
    decided = known[pk].category
    given = {key: c.key for key in ids if not decided and (c := known[ids[key]].category)}

    def score(choice: ScoredClass) -> float:
        support = (
            _share_of(table.taxonomies[key], found[ids[key]], classes)
            for key, classes in table.allowed_by(choice.category).items()
            if ids[key] in found and key not in given and _is_asked(table.taxonomies[key], classes)
        )
        return math.log(choice.confidence or 1e-6) + CLASS_WEIGHT * sum(map(math.log, support))

    if suggested := found.pop(pk, None):
        # A guess from a category's definition gives way to the classes that a model has learned.
        learned = {
            key: found[column].category.key
            for key, column in ids.items()
            if suggested.from_definition and column in found and not found[column].from_definition
        }
        fitting = [c for c in suggested.choices if table.fits(c.category, learned | given)]
        if fitting:
            found[pk] = suggested.among(sorted(fitting, key=score, reverse=True))
    likeliest = found[pk].category if pk in found else None
    for key, column in ids.items():
        # A class follows the suggested category, unless it is open and the fund's own narrows it.
        is_narrowed = decided and not known[column].source and key in table.allowed_by(decided)
        category = decided if is_narrowed else likeliest
        classes = table.allowed_by(category).get(key) if category and key not in given else None
        if classes and (suggested := found.pop(column, None)):
            rules = table.taxonomies[key]
            allowed = [
                c for c in suggested.choices if rules.matches(c.category, classes) is not False
            ]
            if allowed:
                found[column] = suggested.among(allowed)


def _is_asked(rules: Rules, classes: tuple[Category, ...]) -> bool:
    """No model learns the class that a condition gives."""
    return rules.resolve(rules.otherwise) not in classes


def _share_of(rules: Rules, suggested: Suggested, classes: tuple[Category, ...]) -> float:
    within = (c for c in suggested.choices if rules.matches(c.category, classes) is not False)
    return max(sum(choice.confidence for choice in within), UNRANKED)


def _inputs(methodology: Methodology, pk: int, guessed: set[int]) -> tuple[int, ...]:
    """Return the ids of the taxonomies in `guessed` that a table reads to decide this one."""
    scheme, key = methodology.scheme, methodology.by_id[pk].key
    categories = (other for other, table in scheme.category_tables.items() if key in table.columns)
    ids = (methodology.ids[other] for other in (*scheme.upstream(key), *categories))
    return tuple(other for other in ids if other in guessed)


def _by_table(
    methodology: Methodology,
    fund: FundInputs,
    pk: int,
    category: Category,
    rests_on: tuple[int, ...],
    own: Suggestions,
) -> Suggested:
    """Return a table's class as a suggestion, as confident as its least confident input."""
    row, outcomes = next(
        (row, outcomes)
        for row, outcomes in methodology.outcomes(fund)
        if pk in outcomes and outcomes[pk].for_fund
    )
    guesses = [own[other] for other in rests_on]
    return Suggested(
        category,
        min((guess.confidence for guess in guesses), default=1.0),
        [],
        from_definition=any(guess.from_definition for guess in guesses),
        by_table=explain(methodology, pk, fund.facts.get(row.id, {}), outcomes),
        rests_on=rests_on,
    )
