"""Reading labels, with the taxonomy's rules applied."""

from collections.abc import Iterable

from django.db.models import Count, QuerySet

from kiidweb.corpus.models import UNSTATED, Changeset, Fund, Label, LabelEvent, Source
from kiidweb.corpus.precedence import may_replace
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules


def labels_of(fund_ids: Iterable[int]) -> dict[tuple[int, int], Label]:
    """By fund id and taxonomy id."""
    labels = Label.objects.filter(fund__in=list(fund_ids))
    return {(label.fund_id, label.taxonomy_id): label for label in labels}


def standing_events() -> QuerySet[LabelEvent]:
    """The decisions that nobody has taken back. A label is the newest of its own."""
    events = LabelEvent.every.filter(changeset__state=Changeset.State.PUBLISHED)
    return events.exclude(changeset__kind=Changeset.Kind.UNDO)


def closed_to(taxonomy: Taxonomy, source: str) -> QuerySet[Label]:
    """The labels, cleared ones included, that this source may not replace."""
    stronger = [stored for stored in Source.values if not may_replace(stored, source)]
    return taxonomy.labels.filter(source__in=stronger)


def answered(taxonomy: Taxonomy) -> QuerySet[Label]:
    """The labels that keep a fund out of the queue: a live class, or "the text does not say"."""
    return taxonomy.labels.filter(category__in=[UNSTATED, *taxonomy.rules.live_keys])


def trusted(taxonomy: Taxonomy) -> QuerySet[Label]:
    """Live funds' labels that people gave, whatever the rules make of their class."""
    labels = taxonomy.labels.filter(source__in=[Source.PERSON, Source.IMPORT])
    return labels.filter(fund__state=Fund.State.LIVE).exclude(category__in=["", UNSTATED])


def labelled_fund_ids() -> set[int]:
    """The funds to which people gave any label."""
    labels = Label.objects.filter(source__in=[Source.PERSON, Source.IMPORT]).exclude(category="")
    return set(labels.values_list("fund", flat=True).distinct())


def ground_truth(taxonomy: Taxonomy, rules: Rules | None = None) -> dict[int, str]:
    """What models train on and are scored against: each fund's class key, by fund id."""
    rules = rules or taxonomy.rules
    resolved = {key: category.key for key in rules.live_keys if (category := rules.resolve(key))}
    rows = trusted(taxonomy).values_list("fund", "category")
    return {fund_id: resolved[key] for fund_id, key in rows if key in resolved}


def class_sizes(taxonomy: Taxonomy) -> dict[str, int]:
    """How many funds each live class has to learn from, by key."""
    sizes = {category.key: 0 for category in taxonomy.rules.classes}
    for key, count in trusted(taxonomy).values_list("category").annotate(Count("fund")):
        if category := taxonomy.rules.resolve(key):
            sizes[category.key] += count
    return sizes
