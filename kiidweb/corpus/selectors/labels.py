"""Reading labels, with the taxonomy's rules applied."""

from collections import Counter
from collections.abc import Collection, Iterable

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from kiidweb.corpus.models import UNSTATED, Changeset, Fund, Label, LabelEvent, Source
from kiidweb.corpus.precedence import may_replace
from kiidweb.corpus.selectors.conditions import keys_where, ruled_in, ruled_out
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category, Rules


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


def readable(taxonomy: Taxonomy) -> QuerySet[Label]:
    """The labels that count: all but those of funds to which the taxonomy does not apply."""
    return taxonomy.labels.filter(~ruled_out(taxonomy, "fund"))


def answered(taxonomy: Taxonomy) -> QuerySet[Label]:
    """The labels that decide a fund: a live class, or "the text does not say"."""
    return readable(taxonomy).filter(category__in=_answers(taxonomy))


def reconfirmed(taxonomy: Taxonomy) -> QuerySet[Label]:
    """Live funds' labels that a person confirmed or corrected, after a person or a file gave one.

    Standing by the model's label is a first look, and not a second.
    """
    labels = _of_people(taxonomy).filter(
        source=Source.PERSON, event__previous_source__in=[Source.PERSON, Source.IMPORT]
    )
    return labels.exclude(event__previous="")


def open_in(taxonomy: Taxonomy) -> Q:
    """For a query of funds: those that wait for an answer. No rule has given one either."""
    labels = taxonomy.labels.filter(fund=OuterRef("pk"), category__in=_answers(taxonomy))
    return ~Q(Exists(labels)) & ~ruled_out(taxonomy)


def contradicting(taxonomy: Taxonomy, beside: Taxonomy | None = None) -> QuerySet[Label]:
    """Classes that people or files gave to live funds to which the taxonomy does not apply."""
    ruled = taxonomy.rules.resolve(taxonomy.rules.otherwise)
    keys = keys_where(taxonomy, lambda answer: answer != ruled)
    return _of_people(taxonomy).filter(
        ruled_out(taxonomy, "fund", beside=beside), category__in=keys
    )


def in_split(taxonomy: Taxonomy) -> QuerySet[Label]:
    """The labels whose class was split, and that wait for a choice among the new ones."""
    if not taxonomy.rules.has_splits:
        return Label.objects.none()
    keys = keys_where(taxonomy, lambda answer: not answer.is_live)
    return readable(taxonomy).filter(fund__state=Fund.State.LIVE, category__in=keys)


def split_classes(taxonomy: Taxonomy, fund_ids: Collection[int]) -> dict[int, Category]:
    """The split class that each of these funds reads as, if any."""
    if not taxonomy.rules.has_splits:
        return {}
    rows = in_split(taxonomy).filter(fund__in=fund_ids).values_list("fund", "category")
    return {fund_id: answer for fund_id, key in rows if (answer := taxonomy.rules.resolve(key))}


def trusted(taxonomy: Taxonomy) -> QuerySet[Label]:
    """The real decisions of people and files on live funds, whatever became of their class.

    Where a ruling answer is missing, the class that the rule would give is no decision either.
    """
    labels = _of_people(taxonomy).filter(~ruled_out(taxonomy, "fund", by_model=False))
    if ruled := taxonomy.rules.resolve(taxonomy.rules.otherwise):
        applies = ruled_in(taxonomy, "fund", by_model=False)
        keys = keys_where(taxonomy, lambda answer: answer == ruled)
        labels = labels.filter(~Q(category__in=keys) | applies)
    return labels


def labelled_fund_ids() -> set[int]:
    """The funds to which people gave any label."""
    labels = Label.objects.filter(source__in=[Source.PERSON, Source.IMPORT]).exclude(category="")
    return set(labels.values_list("fund", flat=True).distinct())


def ground_truth(taxonomy: Taxonomy, rules: Rules | None = None) -> dict[int, str]:
    """What models train on and are scored against: each fund's class key, by fund id."""
    taxonomy = taxonomy.with_rules(rules) if rules else taxonomy
    rules, rows = taxonomy.rules, dict(trusted(taxonomy).values_list("fund", "category"))
    resolved = {key: answer.key for key in set(rows.values()) if (answer := rules.resolve(key))}
    return {fund_id: resolved[key] for fund_id, key in rows.items() if key in resolved}


def answer_sizes(taxonomy: Taxonomy) -> Counter[Category]:
    """How many funds each answer has to learn from."""
    sizes = Counter[Category]()
    for key, count in trusted(taxonomy).values_list("category").annotate(Count("fund")):
        if answer := taxonomy.rules.resolve(key):
            sizes[answer] += count
    return sizes


def class_sizes(taxonomy: Taxonomy) -> dict[str, int]:
    """The same for each live class, by key: alone, or in a combination."""
    sizes = {category.key: 0 for category in taxonomy.rules.classes}
    for answer, count in answer_sizes(taxonomy).items():
        for part in answer.parts:
            if part.is_live:
                sizes[part.key] += count
    return sizes


def _of_people(taxonomy: Taxonomy) -> QuerySet[Label]:
    labels = taxonomy.labels.filter(source__in=[Source.PERSON, Source.IMPORT])
    return labels.filter(fund__state=Fund.State.LIVE).exclude(category__in=["", UNSTATED])


def _answers(taxonomy: Taxonomy) -> list[str]:
    return [UNSTATED, *keys_where(taxonomy, lambda answer: answer.is_live)]
