"""Reading labels, and choosing among them by the outcomes that they have led to."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Any

from django.db.models import QuerySet

from kiidweb.corpus.models import (
    ANSWERED,
    UNSTATED,
    Changeset,
    Fund,
    Label,
    LabelEvent,
    Source,
    Status,
)
from kiidweb.corpus.selectors.outcomes import fund_outcomes, has_outcome, ruled_out
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category, Rules


def labels_of(fund_ids: Iterable[int]) -> dict[tuple[int, int], Label]:
    """Return these funds' labels, by fund id and taxonomy id."""
    labels = Label.objects.filter(fund__in=list(fund_ids))
    return {(label.fund_id, label.taxonomy_id): label for label in labels}


def keys_where(
    taxonomy: Taxonomy,
    test: Callable[[Category], object] = lambda answer: True,
    among: QuerySet[Any] | None = None,
) -> list[str]:
    """The stored keys whose answer passes a test.

    Combinations are too many to list, so they are read from `among`: by default, the labels.
    """
    rules = taxonomy.rules
    keys = dict.fromkeys(rules.live_keys)
    if rules.multiple:
        rows = taxonomy.labels.all() if among is None else among
        keys |= dict.fromkeys(rows.order_by().values_list("category", flat=True).distinct())
    return [key for key in keys if (answer := rules.resolve(key)) and test(answer)]


def standing_events() -> QuerySet[LabelEvent]:
    """The label events whose action was published and has not been undone."""
    events = LabelEvent.every.filter(changeset__state=Changeset.State.PUBLISHED)
    return events.exclude(changeset__kind=Changeset.Kind.UNDO)


def readable(taxonomy: Taxonomy) -> QuerySet[Label]:
    """The labels that count: all but those of funds to which the taxonomy does not apply."""
    return taxonomy.labels.filter(~ruled_out(taxonomy, "fund"))


def answered(taxonomy: Taxonomy) -> QuerySet[Label]:
    """The labels that decide a fund: a live class, or "the text does not say"."""
    return taxonomy.labels.filter(has_outcome(taxonomy, "fund", status__in=ANSWERED))


def reconfirmed(taxonomy: Taxonomy) -> QuerySet[Label]:
    """Live funds' labels that a person confirmed or corrected, after a person or a file gave one.

    Confirming the model's label does not count, because that is the first time a person saw it.
    """
    labels = _of_people(taxonomy).filter(
        source=Source.PERSON, event__previous_source__in=[Source.PERSON, Source.IMPORT]
    )
    return labels.exclude(event__previous="")


def contradicting(taxonomy: Taxonomy) -> QuerySet[Label]:
    """Classes that people or files gave to live funds to which the taxonomy does not apply."""
    if not taxonomy.rules.applies_when:
        return Label.objects.none()
    return _with_status(taxonomy, Status.CONTRADICTED)


def in_split(taxonomy: Taxonomy) -> QuerySet[Label]:
    """The labels whose class was split, and that wait for a choice among the new ones."""
    return (
        _with_status(taxonomy, Status.SPLIT) if taxonomy.rules.has_splits else Label.objects.none()
    )


def split_classes(taxonomy: Taxonomy, fund_ids: Collection[int]) -> dict[int, Category]:
    """The split class that each of these funds reads as, if any."""
    if not taxonomy.rules.has_splits:
        return {}
    rows = in_split(taxonomy).filter(fund__in=fund_ids).values_list("fund", "category")
    return {fund_id: answer for fund_id, key in rows if (answer := taxonomy.rules.resolve(key))}


def trusted(taxonomy: Taxonomy) -> QuerySet[Label]:
    """The real decisions of people and files on live funds, whatever became of their class."""
    labels = _of_people(taxonomy)
    if taxonomy.rules.applies_when:
        return labels.filter(has_outcome(taxonomy, "fund", is_decision=True))
    return labels


def ground_truth(taxonomy: Taxonomy, rules: Rules | None = None) -> dict[int, str]:
    """What models train on and are scored against: each fund's class key, by fund id."""
    from kiidweb.corpus.selectors.ground_truth import ground_truth_column  # Loads NumPy.

    return ground_truth_column(taxonomy, rules).as_dict()


def answer_sizes(taxonomy: Taxonomy) -> Counter[Category]:
    """How many funds each answer has to learn from."""
    from kiidweb.corpus.selectors.ground_truth import ground_truth_column  # Loads NumPy.

    counts, resolve = ground_truth_column(taxonomy).counts(), taxonomy.rules.resolve
    return Counter({answer: funds for key, funds in counts.items() if (answer := resolve(key))})


def class_sizes(taxonomy: Taxonomy) -> dict[str, int]:
    """Return how many funds each live class has to learn from, alone or in a combination."""
    sizes = {category.key: 0 for category in taxonomy.rules.classes}
    for answer, count in answer_sizes(taxonomy).items():
        for part in answer.parts:
            if part.is_live:
                sizes[part.key] += count
    return sizes


def _of_people(taxonomy: Taxonomy) -> QuerySet[Label]:
    labels = taxonomy.labels.filter(source__in=[Source.PERSON, Source.IMPORT])
    return labels.filter(fund__state=Fund.State.LIVE).exclude(category__in=["", UNSTATED])


def _with_status(taxonomy: Taxonomy, status: Status) -> QuerySet[Label]:
    funds = fund_outcomes(taxonomy).filter(status=status).values("fund")
    return taxonomy.labels.filter(fund__in=funds, fund__state=Fund.State.LIVE)
