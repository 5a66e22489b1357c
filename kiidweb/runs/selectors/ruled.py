"""Suggestions under the taxonomies' conditions: where one does not apply, the rule answers."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from django.db.models import Exists, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, Concat

from kiidweb.core.bulk import among
from kiidweb.corpus.fund_inputs import FundInputs
from kiidweb.corpus.models import Fund, Outcome
from kiidweb.corpus.selectors.outcomes import NO_FUND
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.runs.models import Suggestion
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.runs.selectors.suggestions import Suggested, suggestions_for
from kiidweb.runs.selectors.together import together
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category

BLANK = Category("", "")
"""What is suggested where a taxonomy does not apply and names no class for that."""


def ruled_suggestions(
    reader: Reader, fund_ids: Collection[int], *, with_runners_up: bool = True
) -> dict[tuple[int, int], Suggested]:
    """Return the suggestions to show, by fund id and taxonomy id.

    They are the models' own, adjusted to the rules, the category tables and the conditions.
    """
    with_runners_up = with_runners_up or reader.has_categories
    found = suggestions_for(fund_ids, active_fits(), with_runners_up=with_runners_up)
    if reader.has_tables and found:
        found = fitting_suggestions(reader, reader.inputs_of(fund_ids), found)
    if not reader.has_conditions:
        return found
    ruling = [pk for pk, reach in reader.reach.items() if len(reach) > 1]
    answers: dict[int, dict[int, str]] = defaultdict(dict)
    given = _answers().filter(taxonomy__in=ruling, fund__in=among(fund_ids))
    for fund_id, pk, key in given.values_list("fund", "taxonomy", "category"):
        answers[fund_id][pk] = key
    for fund_id in fund_ids:
        own = {pk: found[fund_id, pk] for pk in ruling if (fund_id, pk) in found}
        found |= {(fund_id, pk): ruled for pk, ruled in rule_answers(reader, own, answers[fund_id])}
    return found


def fitting_suggestions(
    reader: Reader, funds: Mapping[int, FundInputs], own: Mapping[tuple[int, int], Suggested]
) -> dict[tuple[int, int], Suggested]:
    """Return the models' own suggestions, adjusted to the rules and the category tables."""
    by_fund: dict[int, dict[int, Suggested]] = defaultdict(dict)
    for (fund_id, pk), suggested in own.items():
        by_fund[fund_id][pk] = suggested
    return {
        (fund_id, pk): suggested
        for fund_id, its in by_fund.items()
        for pk, suggested in (
            together(reader, funds[fund_id], its) if fund_id in funds else its
        ).items()
    }


def likely_ruled_out(taxonomy: Taxonomy, fund: str = "pk") -> Q:
    """Select the funds to which the taxonomy does not apply, going by labels and suggestions."""
    if not taxonomy.rules.applies_when:
        return NO_FUND
    reader, fits = Reader(), active_fits()
    ruling = [reader.by_id[pk] for pk in reader.above(taxonomy.pk)]

    def believed(above: Taxonomy) -> Coalesce:
        answer = _answers().filter(taxonomy=above, fund=OuterRef("pk")).values("category")
        guess = Suggestion.objects.filter(fit=fits.get(above.pk), fund=OuterRef("pk"))
        return Coalesce(answer, guess.values("category"), Value(""), output_field=TextField())

    def is_ruled_out(keys: str) -> bool:
        answers = dict(zip((above.key for above in ruling), keys.split("\n"), strict=False))
        return reader.scheme.rulings(answers)[taxonomy.key].applies is False

    # The database finds the combinations of ruling answers, and the methodology judges each.
    lines = (part for above in ruling for part in (believed(above), Value("\n")))
    funds = Fund.every.annotate(believed=Concat(*lines, output_field=TextField()))
    ruled = list(filter(is_ruled_out, funds.values_list("believed", flat=True).distinct()))
    return Q(Exists(funds.filter(pk=OuterRef(fund), believed__in=ruled)))


def _answers() -> QuerySet[Outcome]:
    """Return the funds' outcomes that are already decided, and so need no suggestion."""
    return Outcome.objects.filter(for_fund=True).exclude(source="")


def rule_answers(
    reader: Reader, suggestions: Mapping[int, Suggested], answers: Mapping[int, str]
) -> Iterable[tuple[int, Suggested]]:
    """Yield the answers that conditions give in place of one fund's suggestions, by taxonomy id.

    A condition reads a taxonomy's class key in `answers` or, if it has none, its suggestion. The
    condition's answer is as confident as what it read.
    """
    believed: dict[str, str] = {}
    guesses: dict[str, Suggested] = {}
    for taxonomy in reader.taxonomies:
        if taxonomy.pk in answers:
            believed[taxonomy.key] = answers[taxonomy.pk]
        elif suggested := suggestions.get(taxonomy.pk):
            believed[taxonomy.key], guesses[taxonomy.key] = suggested.category.key, suggested
    for key, ruling in reader.scheme.rulings(believed).items():
        if ruling.applies is False:
            surest = max(ruling.by, key=lambda by: guesses[by].confidence if by in guesses else 2)
            guess = guesses.get(surest)
            yield (
                reader.ids[key],
                Suggested(
                    reader.scheme.otherwise(key) or BLANK,
                    guess.confidence if guess else 1.0,
                    [],
                    from_definition=bool(guess and guess.from_definition),
                    ruled_by=reader.ids[surest],
                ),
            )
