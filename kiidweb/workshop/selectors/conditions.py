"""What a condition would do to the funds, and which condition the labels already follow."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.census.current import Census
from kiidweb.corpus.deciding import BY_PEOPLE
from kiidweb.corpus.derivation import NO_OUTCOME
from kiidweb.corpus.models import NOT_APPLICABLE, Fund, Status
from kiidweb.corpus.selectors.ground_truth import trusted_keys
from kiidweb.corpus.selectors.outcomes import fund_outcomes
from kiidweb.corpus.selectors.previews import previewed_outcomes
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category
from kiidweb.taxonomy.selectors import live_taxonomies, scheme_of

LISTED = 200
FEWEST_FUNDS = 20
IN_USE = 0.1
"""A taxonomy counts as applying to a class if over this share of its funds has a real answer."""
MOST_EXCEPTIONS = 0.03
NEARLY = 0.9
NOT_APPLICABLE_NAMES = {
    spelling_key(name)
    for names in (
        "not applicable, does not apply, n/a, na, n.a., none, (none), undefined, not relevant, -",
        "non applicabile, non definito, indefinito, non applicable, sans objet, no aplica",
        "no aplicable, nicht anwendbar, nicht zutreffend, entfällt, niet van toepassing, n.v.t.",
    )
    for name in names.split(",")
}

Table = dict[Category, Counter[Category | None]]
"""Counts of funds by their class in a ruling taxonomy, and then in this one (None if blank)."""


class _AnswerCounts(NamedTuple):
    real: int
    default: int
    """Funds with the answer that the condition would give them."""


class Contradiction(BaseModel):
    id: int
    name: str
    label: str
    ruled_by: str


class ConditionEffect(BaseModel):
    """What a condition does in one taxonomy.

    `funds` lists the first funds whose labels contradict it. Those labels are kept, and queued for
    review.
    """

    taxonomy: str
    ruled_out_before: int
    ruled_out: int
    contradictions: int
    funds: list[Contradiction]

    @property
    def hint(self) -> str:
        """A tip for when the contradicting labels are only a way of saying "not applicable"."""
        labels = Counter(
            fund.label for fund in self.funds if spelling_key(fund.label) in NOT_APPLICABLE_NAMES
        )
        return "".join(
            f"If you choose “{label}” as the class of the other funds, the funds with that label "
            "no longer contradict the condition."
            for label, _ in labels.most_common(1)
        )


class ConditionAdvice(BaseModel):
    taxonomy: str
    classes: list[str]
    otherwise: str | None
    funds: int
    exceptions: int


def condition_effects(changed: Taxonomy) -> list[ConditionEffect]:
    """Describe each taxonomy that would apply to different funds after an edit.

    `changed` is an unsaved copy of the edited taxonomy.
    """
    today = Reader()
    if changed.pk not in today.by_id:
        return []
    reader, effects = today.with_taxonomy(changed), []
    reach = [t for t in reader.taxonomies if t.pk in reader.reach[changed.pk]]
    conditional = [t for t in reach if t.rules.applies_when or today.by_id[t.pk].rules.applies_when]
    previewed = dict(previewed_outcomes(changed)) if conditional else {}
    for taxonomy in conditional:
        stored = fund_outcomes(taxonomy).filter(fund__state=Fund.State.LIVE)
        before = dict(stored.filter(status__in=NOT_APPLICABLE).values_list("fund", "status"))
        statuses = before | {
            pk: outcomes.get(taxonomy.pk, NO_OUTCOME).status for pk, outcomes in previewed.items()
        }
        after = {pk: status for pk, status in statuses.items() if status in NOT_APPLICABLE}
        was = today.by_id[taxonomy.pk].rules
        if before != after or taxonomy.rules.applies_when != was.applies_when:
            contradicted = [pk for pk, status in after.items() if status == Status.CONTRADICTED]
            funds = Fund.objects.filter(pk__in=sorted(contradicted)[:LISTED]).order_by("pk")
            effects.append(
                ConditionEffect(
                    taxonomy=taxonomy.name,
                    ruled_out_before=len(before),
                    ruled_out=len(after),
                    contradictions=len(contradicted),
                    funds=list(_described(list(funds.values_list("pk", "name")), taxonomy, reader)),
                )
            )
    return effects


def advise_condition(taxonomy: Taxonomy) -> ConditionAdvice | None:
    """Suggest the condition that would spare the most funds a question, if there is none yet."""
    if taxonomy.rules.applies_when or taxonomy.is_archived:
        return None
    scheme = scheme_of(others := list(live_taxonomies()))
    rulers = [
        other
        for other in others
        if not other.rules.multiple and taxonomy.key not in (other.key, *scheme.above(other.key))
    ]
    found = []
    for ruler, table in _tables(taxonomy, rulers):
        for otherwise in dict.fromkeys(answer for row in table.values() for answer in row):
            # If only equity funds have a size, the labels also suggest the reverse: that asset
            # depends on size. So a real class is accepted as the default only under an older
            # taxonomy.
            plausible = _means_not_applicable(otherwise) or (
                ruler.pk < taxonomy.pk and not any(map(_means_not_applicable, table))
            )
            if plausible and (advice := _advice(ruler, table, otherwise)):
                found.append(advice)
    # Two taxonomies that depend on the same third one also seem to depend on each other. Among
    # nearly equal candidates take the oldest, which is likely to be that third one.
    most = max((advice.funds for advice in found), default=0)
    return next((advice for advice in found if advice.funds >= NEARLY * most), None)


def _described(
    funds: Sequence[tuple[int, str]], taxonomy: Taxonomy, reader: Reader
) -> Iterator[Contradiction]:
    readings = reader.of_funds(pk for pk, _ in funds)
    for pk, name in funds:
        ruling = (
            f"{reader.scheme.names[key]} is {reading.category or 'not asked'}"
            for key in reader.scheme.conditions[taxonomy.key]
            if (reading := readings[pk][reader.ids[key]]).source and not reading.unstated
        )
        label = str(readings[pk][taxonomy.pk].contradiction)
        yield Contradiction(id=pk, name=name, label=label, ruled_by=", ".join(ruling))


def _tables(taxonomy: Taxonomy, rulers: Sequence[Taxonomy]) -> Iterator[tuple[Taxonomy, Table]]:
    census = Census()
    own = census.labels(taxonomy).map(
        lambda each: each.category if each.source in BY_PEOPLE else ""
    )
    for ruler in rulers:
        table: Table = defaultdict(Counter)
        pairs = trusted_keys(census, ruler).paired_with(own).counts()
        for (key, answer), funds in sorted(pairs.items()):
            if category := ruler.rules.resolve(key):
                table[category][taxonomy.rules.resolve(answer)] += funds
        yield ruler, table


def _advice(ruler: Taxonomy, table: Table, otherwise: Category | None) -> ConditionAdvice | None:
    def counts(row: Counter[Category | None]) -> _AnswerCounts:
        real = sum(row[answer] for answer in row if answer not in (None, otherwise))
        return _AnswerCounts(real, row[otherwise])

    rows = {category: counts(row) for category, row in table.items()}
    applies = [c for c, (real, void) in rows.items() if real > IN_USE * (real + void)]
    inside = [rows[c] for c in applies]
    outside = [rows[c] for c in rows if c not in applies]
    real, unruled = sum(c.real for c in inside), sum(c.default for c in inside)
    exceptions, ruled = sum(c.real for c in outside), sum(c.default for c in outside)
    if otherwise is None:  # A blank may only mean that nobody has decided.
        is_telling = unruled <= IN_USE * real and ruled >= IN_USE * real
    # A real class can be the default only if almost no fund has it where the taxonomy applies.
    else:
        is_telling = unruled <= (2 if _means_not_applicable(otherwise) else MOST_EXCEPTIONS) * real
    if min(real, ruled) < FEWEST_FUNDS or not is_telling:
        return None
    if exceptions > MOST_EXCEPTIONS * min(ruled, 3 * real):
        return None
    return ConditionAdvice(
        taxonomy=ruler.name,
        classes=[c.name for c in ruler.rules.categories if c in applies],
        otherwise=otherwise.name if otherwise else None,
        funds=ruled + exceptions,
        exceptions=exceptions,
    )


def _means_not_applicable(answer: Category | None) -> bool:
    return answer is None or spelling_key(answer.name) in NOT_APPLICABLE_NAMES
