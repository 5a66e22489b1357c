"""Suggestions under the taxonomies' conditions: where one does not apply, the rule answers."""

from collections.abc import Callable, Iterable, Mapping

from kiidweb.corpus.selectors.readings import Reader, Reading
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.runs.selectors.suggestions import Suggested, suggestions_for
from kiidweb.taxonomy.rules import Category

SuggestionLookup = Callable[[Iterable[int], Mapping[int, Fit]], dict[tuple[int, int], Suggested]]

BLANK = Category("", "")
"""What is suggested where a taxonomy does not apply and names no class for that."""


def ruled_suggestions(
    reader: Reader,
    readings: Mapping[int, Mapping[int, Reading]],
    source: SuggestionLookup = suggestions_for,
) -> dict[tuple[int, int], Suggested]:
    """By fund id and taxonomy id, for the funds that `reader.of_funds` has read."""
    found = source(readings, active_fits())
    ids = [taxonomy.pk for taxonomy in reader.taxonomies]
    for fund_id, labels in readings.items() if reader.has_conditions else ():
        own = {pk: found[fund_id, pk] for pk in ids if (fund_id, pk) in found}
        found |= {(fund_id, pk): ruled for pk, ruled in rule_answers(reader, own, labels)}
    return found


def rule_answers(
    reader: Reader, suggestions: Mapping[int, Suggested], labels: Mapping[int, Reading]
) -> Iterable[tuple[int, Suggested]]:
    """What takes the place of one fund's suggestions, by taxonomy id.

    A ruling taxonomy speaks by its label or, with none, by its suggestion, and the rule's answer
    is as sure as that is.
    """
    believed: dict[str, str] = {}
    guesses: dict[str, Suggested] = {}
    for taxonomy in reader.taxonomies:
        if (label := labels.get(taxonomy.pk)) and label.source:
            believed[taxonomy.key] = label.stored.key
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
