"""Label columns as taxonomies, and their cells as class keys."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.models import UNSTATED
from kiidweb.corpus.precedence import kept_key
from kiidweb.corpus.services.taxonomies import check_taxonomy_name
from kiidweb.readers.sheets.cleaning import heading_key
from kiidweb.readers.sheets.records import LabelCell, Record
from kiidweb.readers.sheets.table import SEVERAL
from kiidweb.taxonomy.classes import listed
from kiidweb.taxonomy.imported_classes import with_imported
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import MAX_CLASSES, Category, Rules
from kiidweb.taxonomy.selectors import visible_taxonomies
from kiidweb.transfer.imports.class_paths import with_paths


class ImportedLabel(NamedTuple):
    """A label in a row. `at` is when it was decided, if the file is an export that says so."""

    category: str
    source: str
    at: str = ""
    is_attested: bool = False  # the file says that neither a model nor a rule decided it
    confirms: bool = False  # it takes the place of the model's label of the same class


@dataclass(eq=False)
class LabelColumn:
    """A taxonomy as it would be with a file's classes added."""

    name: str
    existing: Taxonomy | None
    rules: Rules
    in_file: bool = True
    lists_classes: bool = False  # a labelling tool gave some fund several
    paths: dict[str, str] = field(default_factory=dict)  # class names, by the cell with their path
    _proposals: dict[LabelCell, ImportedLabel] = field(default_factory=dict)

    @cached_property
    def key(self) -> str:
        return spelling_key(self.name)

    @property
    def is_archived(self) -> bool:
        return self.existing is not None and self.existing.is_archived

    def propose(self, answer: LabelCell) -> ImportedLabel:
        if (proposal := self._proposals.get(answer)) is None:
            name = answer.name and self.paths.get(answer.name, answer.name)
            key = UNSTATED if name is None else self.rules.find(name) or ""
            proposal = ImportedLabel(key, answer.source, answer.at, answer.is_attested)
            self._proposals[answer] = proposal
        return proposal

    def repeats(self, said: str, stored: str) -> bool:
        """Whether a file's class restates the stored one, perhaps as a merged or parent class."""
        if not stored or UNSTATED in (said, stored):
            return said == stored
        reads_as = self.rules.follow(stored)
        return (
            said in (self.rules.find(stored), reads_as and reads_as.key)
            or kept_key(self.rules, said, stored) == stored
            or self.rolls_up(said, stored)
        )

    def rolls_up(self, said: str, stored: str) -> bool:
        """Whether a file's class is an ancestor of the stored one, as in a rolled-up export."""
        rules, broad, own = self.rules, self.rules.resolve(said), self.rules.resolve(stored)
        if own is None or broad == own:
            return False
        return any(rules.roll_up(own, level) == broad for level in range(1, rules.levels))

    def is_merged(self, said: str, stored: str) -> bool:
        """Whether two keys name the same class only because of a merge."""
        return self.rules.same(said, stored) and self.rules.find(said) != self.rules.find(stored)

    def name_of(self, key: str) -> str:
        return "the text does not say" if key == UNSTATED else self.rules.name_of(key)

    def describe(self, key: str) -> str:
        return f"“{self.name_of(key)}”" if key else "no label"

    def new_classes(self, keys: Iterable[str]) -> list[str]:
        """Return the names of these classes that the taxonomy lacks, in the file's order."""
        used = {part for key in keys for part in (key, *listed(key))}
        known_parts = filter(None, map(self.rules.named, list(used)))
        used |= {above.key for part in known_parts for above in self._new_parents(part)}
        known = len(self.existing.rules.categories) if self.existing else 0
        return [c.name for c in self.rules.categories[known:] if c.key in used]

    def _new_parents(self, category: Category) -> tuple[Category, ...]:
        is_new = not (self.existing and self.existing.rules.named(category.key))
        return self.rules.path(category) if is_new else ()


def stored_columns() -> dict[str, LabelColumn]:
    """Return a column for every taxonomy, by key.

    They are needed even if the file lacks them, because a share class takes its labels along when
    it moves to another fund.
    """
    return {t.key: LabelColumn(t.name, t, t.rules, in_file=False) for t in visible_taxonomies()}


def label_columns(headings: Sequence[str], records: Sequence[Record]) -> dict[str, LabelColumn]:
    """Return the taxonomy for each heading.

    `Geo Area` fills the taxonomy `geo_area`, unless another taxonomy has exactly that name.
    """
    taxonomies = {taxonomy.key: taxonomy for taxonomy in visible_taxonomies()}
    exact = set(map(spelling_key, headings))
    alike = {heading_key(t.name): t for key, t in taxonomies.items() if key not in exact}
    by_key: dict[str, LabelColumn] = {}
    columns = {}
    distinct = {id(record.labels): record.labels for record in records}.values()
    annotations = [record for record in records if record.is_annotation]
    for heading in dict.fromkeys(headings):
        taxonomy = taxonomies.get(spelling_key(heading)) or alike.get(heading_key(heading))
        column = (
            LabelColumn(taxonomy.name, taxonomy, taxonomy.rules)
            if taxonomy
            else LabelColumn(check_taxonomy_name(heading), None, Rules())
        )
        column = columns[heading] = by_key.setdefault(column.key, column)
        answers = dict.fromkeys(labels.get(heading) for labels in distinct)
        names = dict.fromkeys(answer.name for answer in answers if answer and answer.name)
        annotated = (record.labels.get(heading) for record in annotations)
        if any(SEVERAL in (answer.name or "") for answer in annotated if answer):
            column.lists_classes = True
            column.rules = column.rules if taxonomy else replace(column.rules, multiple=True)
        try:
            column.rules, paths = with_paths(column.rules, names)
            column.paths |= paths
            column.rules = with_imported(column.rules, (paths.get(name, name) for name in names))
        except Refused as error:
            raise Refused(
                f"The column “{heading}” cannot be a taxonomy: it would have over "
                f"{MAX_CLASSES} classes."
            ) from error
    return columns
