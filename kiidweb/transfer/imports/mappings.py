"""A sheet's column mapping: the user's choice, or else last time's, or else a guess."""

from dataclasses import fields, replace
from typing import Any

from kiidweb.corpus.selectors.attributes import visible_attributes
from kiidweb.readers.sheets.cleaning import heading_key
from kiidweb.readers.sheets.mapping import CHOSEN, Mapping, guess_mapping
from kiidweb.readers.sheets.table import Table
from kiidweb.taxonomy.selectors import visible_taxonomies
from kiidweb.transfer.models import Import, Statement

REMEMBERED = "The column was read this way last time."


def chosen_for(batch: Import, table: Table) -> Mapping:
    """Return the mapping that the user chose for a table.

    The page saves one for each set of headings. Command-line options apply to every sheet that has
    the column.
    """
    if own := batch.chosen_by_table.get(table.signature):
        return Mapping(**own)
    chosen = Mapping(**batch.chosen)
    if len(batch.files) == 1:
        return chosen
    lists: dict[str, Any] = {
        part: list(filter(table.find, headings))
        for part in ("labels", "keep", "ignore")
        if (headings := getattr(chosen, part))
    }
    return replace(chosen, **lists)


def mapping_for(table: Table, chosen: Mapping) -> tuple[Mapping, bool]:
    """Return the mapping, and whether any of it is remembered from an earlier import."""
    attributes = {attribute.key: attribute.name for attribute in visible_attributes()}
    taxonomies = [
        t.name for t in visible_taxonomies() if not (t.is_archived and t.key in attributes)
    ]
    given = chosen
    if earlier := _remembered(table):
        given = _completed(table, chosen, _as_of_today(earlier, taxonomies, [*attributes.values()]))
    mapping = guess_mapping(table, given, taxonomies, attributes.values())
    for heading in set(given.columns).difference(chosen.columns):
        if mapping.reasons.get(own := table.require(heading)) == CHOSEN:
            mapping.reasons[own] = REMEMBERED
    return mapping, set(given.columns) != set(chosen.columns)


def remembered_encoding(source: str) -> str:
    """Return the encoding last chosen for this source. A watched folder has no other hint."""
    chosen = Import.objects.filter(state=Import.State.APPLIED, statements__source=source)
    newest = chosen.exclude(encoding="").order_by("-applied_at")
    return newest.values_list("encoding", flat=True).first() or ""


def _remembered(table: Table) -> Mapping | None:
    statements = Statement.objects.filter(source=table.signature, batch__state=Import.State.APPLIED)
    stored = statements.filter(mapping__isnull=False).order_by("-batch__applied_at")
    return next(
        (Mapping(**parts) for parts in stored.values_list("mapping", flat=True)[:1] if parts), None
    )


def _as_of_today(earlier: Mapping, taxonomies: list[str], attributes: list[str]) -> Mapping:
    """Update an earlier mapping for columns since converted between taxonomy and attribute."""
    as_labels, as_values = (set(map(heading_key, names)) for names in (taxonomies, attributes))
    labels, keep = earlier.labels or [], earlier.keep or []
    to_keep = [own for own in labels if heading_key(own) in as_values - as_labels]
    to_label = [own for own in keep if heading_key(own) in as_labels - as_values]
    return replace(
        earlier,
        labels=[own for own in (*labels, *to_label) if own not in to_keep],
        keep=[own for own in (*keep, *to_keep) if own not in to_label],
    )


def _completed(table: Table, chosen: Mapping, earlier: Mapping) -> Mapping:
    """Fill the gaps in the mapping that is chosen now from the one that was chosen earlier."""
    if chosen.text_kind != "policy":
        return chosen
    claimed = set(map(table.require, chosen.columns))
    parts: dict[str, Any] = {}
    for part in (each.name for each in fields(Mapping) if getattr(chosen, each.name) is None):
        value = getattr(earlier, part)
        headings = value if isinstance(value, list) else [value] if value else []
        free = [own for own in headings if table.find(own) and table.find(own) not in claimed]
        if part in ("labels", "keep", "ignore"):
            parts[part] = free
        elif free == headings:
            parts[part] = value
    return replace(chosen, **parts)
