"""The export: a row per share class, with its fund's labels, suggestions and second opinions."""

from collections.abc import Callable, Iterator

from kiidweb.core.bulk import batches
from kiidweb.core.tables import Cell
from kiidweb.corpus.models import UNSTATED, Fund, Label, ShareClass
from kiidweb.readers.sheets import export_columns
from kiidweb.readers.sheets.records import UNSTATED_SOURCE
from kiidweb.review.selectors.blind_checks import Opinions, second_opinions
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.runs.selectors.suggestions import suggestions_for
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.selectors import live_taxonomies

NO_OPINIONS = Opinions("", "", "", "")
ROWS_AT_ONCE = 2000


def export_table(
    report: Callable[[float, str], None] = lambda share, step: None,
) -> tuple[list[str], Iterator[list[Cell]]]:
    """The header, and rows that are read as they are asked for."""
    taxonomies = [(taxonomy, taxonomy.rules) for taxonomy in live_taxonomies()]
    opinions = second_opinions()
    disputed = {taxonomy_id for _, taxonomy_id in opinions}
    guessed = {fit.taxonomy_id for fit in active_fits().values() if fit.suggests_from_definitions()}
    header = [*export_columns.OF_FUND]
    for taxonomy, _ in taxonomies:
        suffixes = ["", *export_columns.OF_LABEL]
        if taxonomy.pk in guessed:
            suffixes.append(export_columns.FROM_DEFINITION)
        if taxonomy.pk in disputed:
            suffixes += export_columns.OF_OPINIONS
        header += [taxonomy.name + suffix for suffix in suffixes]
    ids = list(ShareClass.objects.filter(fund__state=Fund.State.LIVE).values_list("pk", flat=True))

    def rows() -> Iterator[list[Cell]]:
        for done, batch in enumerate(batches(ids, ROWS_AT_ONCE)):
            report(done * ROWS_AT_ONCE / len(ids), "Writing the rows")
            share_classes = ShareClass.objects.filter(pk__in=batch).values_list(
                *("fund", "fund__group", "fund__fold"),
                *("code", "name", "fund__house", "fund__policy__text", "fund__excerpt__text"),
            )
            funds = {row[0] for row in share_classes}
            stored = Label.objects.filter(fund__in=funds)
            labels = {
                row[:2]: row[2:]
                for row in stored.values_list("fund", "taxonomy", "category", "source")
            }
            # Asked each time, since a refit may replace a model's suggestions meanwhile.
            suggestions = suggestions_for(funds, active_fits())
            for fund, group, fold, *texts in share_classes:
                row: list[Cell] = [*(text or "" for text in texts), Fund.side_of(group, fold)]
                for taxonomy, rules in taxonomies:
                    row += _label(rules, *labels.get((fund, taxonomy.pk), ("", "")))
                    suggested = suggestions.get((fund, taxonomy.pk))
                    row += (
                        [suggested.category.name, suggested.confidence] if suggested else ["", None]
                    )
                    if taxonomy.pk in guessed:
                        row.append(suggested.from_definition if suggested else None)
                    if taxonomy.pk in disputed:
                        row += opinions.get((fund, taxonomy.pk), NO_OPINIONS)
                yield row

    return header, rows()


def _label(rules: Rules, key: str, source: str) -> tuple[str, str]:
    if key == UNSTATED:
        return "", UNSTATED_SOURCE
    category = rules.resolve(key)
    return (category.name, source) if category else ("", "")
