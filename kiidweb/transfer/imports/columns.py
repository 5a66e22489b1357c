"""Label columns as taxonomies, and their cells as class keys."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.models import UNSTATED
from kiidweb.readers.sheets.mending import heading_key
from kiidweb.readers.sheets.records import Record
from kiidweb.taxonomy.imported_classes import with_imported
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import MAX_CLASSES, Rules
from kiidweb.taxonomy.selectors import visible_taxonomies
from kiidweb.taxonomy.services import check_taxonomy_name


@dataclass(eq=False)
class LabelColumn:
    """A taxonomy as it would be with a file's classes added."""

    name: str
    existing: Taxonomy | None
    rules: Rules

    @cached_property
    def key(self) -> str:
        return spelling_key(self.name)

    @property
    def is_archived(self) -> bool:
        return self.existing is not None and self.existing.is_archived

    def class_key(self, name: str | None) -> str:
        return UNSTATED if name is None else self.rules.find(name) or ""

    def meaning(self, key: str) -> str:
        """Equal for two keys that the rules make one class."""
        category = self.rules.follow(key)
        return category.key if category else key

    def describe(self, key: str) -> str:
        category = self.rules.follow(key)
        return f"“{category}”" if category else "“the text does not say”"

    def new_classes(self, keys: Iterable[str]) -> list[str]:
        """The names, in the file's order, of those among these classes that the taxonomy lacks."""
        used = set(keys)
        known = len(self.existing.rules.categories) if self.existing else 0
        return [c.name for c in self.rules.categories[known:] if c.key in used]


def label_columns(headings: Sequence[str], records: Sequence[Record]) -> dict[str, LabelColumn]:
    """By heading. `Geo Area` fills the taxonomy `geo_area`, unless one is spelled just so."""
    taxonomies = {taxonomy.key: taxonomy for taxonomy in visible_taxonomies()}
    exact = set(map(spelling_key, headings))
    alike = {heading_key(t.name): t for key, t in taxonomies.items() if key not in exact}
    by_key: dict[str, LabelColumn] = {}
    columns = {}
    for heading in dict.fromkeys(headings):
        taxonomy = taxonomies.get(spelling_key(heading)) or alike.get(heading_key(heading))
        column = (
            LabelColumn(taxonomy.name, taxonomy, taxonomy.rules)
            if taxonomy
            else LabelColumn(check_taxonomy_name(heading), None, Rules())
        )
        column = columns[heading] = by_key.setdefault(column.key, column)
        answers = (record.labels[heading] for record in records if heading in record.labels)
        try:
            names = dict.fromkeys(answer.name for answer in answers if answer.name)
            column.rules = with_imported(column.rules, names)
        except Refused as error:
            raise Refused(
                f"The column “{heading}” cannot be a taxonomy: it would have over "
                f"{MAX_CLASSES} classes."
            ) from error
    return columns
