"""The export: a row per share class, with its fund's labels, suggestions and attributes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from django.db.models import Min
from django.http import QueryDict

from kiidweb.accounts.models import User
from kiidweb.core.bulk import batches
from kiidweb.core.errors import Refused
from kiidweb.core.forms import cleaned
from kiidweb.core.tables import Cell
from kiidweb.corpus.models import AttributeValue, Changeset, Fund, Label, LabelEvent, ShareClass
from kiidweb.corpus.selectors.attributes import visible_attributes
from kiidweb.corpus.selectors.readings import RULE, Reader, Reading, Stored
from kiidweb.funds.table import TableView
from kiidweb.readers.sheets import export_columns
from kiidweb.readers.sheets.records import UNSTATED_SOURCE
from kiidweb.review.models import Comment
from kiidweb.review.selectors.blind_checks import Opinions, second_opinions
from kiidweb.runs.definitions.services import fits_to_revise
from kiidweb.runs.selectors.first_choices import FirstChoices
from kiidweb.runs.selectors.ruled import SuggestionLookup, ruled_suggestions
from kiidweb.runs.selectors.suggestions import suggestions_for
from kiidweb.runs.sources.base import Opinion
from kiidweb.runs.sources.selectors import other_opinions
from kiidweb.taxonomy.classes import MAX_LEVELS
from kiidweb.taxonomy.selectors import live_taxonomies, name_styles
from kiidweb.transfer.selectors import exported_share_classes, written_time

NO_OPINIONS = Opinions("", "", "", "")
NOBODY = ("", "")
MAX_VIEW_LENGTH = 20_000
CELLS_AT_ONCE = 20_000

Labels = tuple[tuple[int, str, str], ...]
"""A fund's, each as its taxonomy's id, its key and its source."""


def export_table(
    report: Callable[[float, str], None] = lambda share, step: None,
    *,
    comments: bool = False,
    level: int | None = None,
    names: str = "",
    view: str | None = None,
    by: User | None = None,
) -> tuple[list[str], Iterator[list[Cell]]]:
    """The header, and rows that are read as they are asked for.

    Classes are rolled up to `level`, and written by "code" or in the language `names`. `view` is
    a query string of the funds table, which is then exported in the columns of the user `by`.
    """
    check_export(level=level, names=names, view=view)
    if view is not None:
        return _view(view, by).as_table(report, level, names.lower())
    export = _Export(comments=comments, level=level, names=names.lower())
    ids = list(exported_share_classes().values_list("pk", flat=True))
    at_once = CELLS_AT_ONCE // max(len(export.reader.taxonomies), 10)

    def rows() -> Iterator[list[Cell]]:
        for done, batch in enumerate(batches(ids, at_once)):
            report(done * at_once / len(ids), "Writing the rows")
            yield from export.rows(batch)

    return export.header(), rows()


def check_export(*, level: int | None, names: str, view: str | None) -> None:
    if level is not None and not 1 <= level <= MAX_LEVELS:
        raise Refused(f"A level is from 1, the top, to {MAX_LEVELS}.")
    if names and names.lower() not in (known := name_styles()):
        hint = (
            f"Choose from: {', '.join(known)}." if known else "Give classes some under Taxonomies."
        )
        raise Refused(f"No class has a code or a name for “{names}”. {hint}")
    if view is not None:
        cleaned(_view(view, None).filter.form)


def _view(query: str, user: User | None) -> TableView:
    return TableView(QueryDict(query.removeprefix("?")), user)


class _Export:
    def __init__(self, *, comments: bool, level: int | None, names: str) -> None:
        self.with_comments, self.level, self.names = comments, level, names
        self.reader = Reader()
        self.rules = {taxonomy.pk: taxonomy.rules for taxonomy in self.reader.taxonomies}
        self.attributes = list(visible_attributes())
        self.opinions = second_opinions()
        self.disputed = {taxonomy_id for _, taxonomy_id in self.opinions}
        fits = fits_to_revise()
        self.guessed = {fit.taxonomy_id for fit in fits if fit.suggests_from_definitions()}
        self.sourced = [t for t in self.reader.taxonomies if t.sources.exists()]
        cited = LabelEvent.objects.filter(evidence_document__isnull=False).values("taxonomy")
        self.cited = list(live_taxonomies().filter(pk__in=cited))
        self.deciders: dict[int, tuple[str, str]] = {}  # who and when, by changeset id
        # Funds share a few hundred sets of labels between them.
        self.read = cache(self._read)
        # Rolling up adds the runners-up.
        self.suggestions: SuggestionLookup = suggestions_for if level else FirstChoices()

    def header(self) -> list[str]:
        header = [*export_columns.OF_FUND]
        for taxonomy in self.reader.taxonomies:
            suffixes = ["", *export_columns.OF_LABEL]
            if taxonomy.pk in self.guessed:
                suffixes.append(export_columns.FROM_DEFINITION)
            if taxonomy.pk in self.disputed:
                suffixes += export_columns.OF_OPINIONS
            header += [taxonomy.name + suffix for suffix in suffixes]
        decided = [
            t.name + end for t in self.reader.taxonomies for end in export_columns.OF_DECISION
        ]
        decided += [t.name + export_columns.OTHER_SUGGESTIONS for t in self.sourced]
        taken = set(map(str.casefold, header))
        decided += [taxonomy.name + export_columns.EVIDENCE for taxonomy in self.cited]

        def free(heading: str) -> str:
            return heading + export_columns.TAKEN * (heading.casefold() in taken)

        header += map(free, export_columns.AFTER_LABELS)
        decided = list(map(free, decided))
        taken.update(map(str.casefold, [*header, *decided, export_columns.COMMENTS, "language"]))
        header += [*(free(attribute.name) for attribute in self.attributes), *decided]
        return header + [export_columns.COMMENTS] * self.with_comments

    def rows(self, ids: list[int]) -> Iterator[list[Cell]]:
        share_classes = ShareClass.objects.filter(pk__in=ids).values_list(
            *("pk", "fund", "fund__group", "fund__fold", "isin", "fund__name"),
            *("code", "name", "fund__house", "fund__policy__text", "fund__excerpt__text"),
        )
        funds = {row[1] for row in share_classes}
        labels, deciders = self._label_cells(funds)
        firsts = ShareClass.objects.filter(fund__in=funds).values("fund").annotate(first=Min("pk"))
        keys = dict(
            ShareClass.objects.filter(pk__in=firsts.values("first")).values_list("fund", "code")
        )
        passages = _passages(funds) if self.cited else {}
        stored = AttributeValue.objects.filter(share_class__in=ids if self.attributes else [])
        values = {row[:2]: row[2] for row in stored.values_list("share_class", "attribute", "text")}
        others = other_opinions(funds, self.sourced) if self.sourced else {}
        comments = _comments(funds) if self.with_comments else None
        for pk, fund, group, fold, isin, fund_name, *texts in share_classes:
            yield [
                *(text or "" for text in texts),
                *(Fund.side_of(group, fold), *labels[fund], isin, fund_name, keys.get(fund, "")),
                *(values.get((pk, attribute.pk), "") for attribute in self.attributes),
                *deciders[fund],
                *(self._opinions(others.get((fund, t.pk), ())) for t in self.sourced),
                *(passages.get((fund, taxonomy.pk), "") for taxonomy in self.cited),
                *([] if comments is None else ["\n".join(comments[fund])]),
            ]

    def _label_cells(self, funds: set[int]) -> tuple[dict[int, list[Cell]], dict[int, list[Cell]]]:
        """By fund id: the columns of its labels and suggestions, and those of who decided."""
        stored: dict[int, list[tuple[int, str, str]]] = {fund: [] for fund in funds}
        changesets = {}
        for fund, taxonomy, key, source, changeset in Label.objects.filter(
            fund__in=funds
        ).values_list("fund", "taxonomy", "category", "source", "event__changeset"):
            stored[fund].append((taxonomy, key, source))
            changesets[fund, taxonomy] = changeset
        self._load_deciders(set(changesets.values()))
        read = {fund: self.read(tuple(labels)) for fund, labels in stored.items()}
        readings = {fund: own[0] for fund, own in read.items()}
        # Asked each time, since a refit may replace a model's suggestions meanwhile.
        suggestions = ruled_suggestions(self.reader, readings, self.suggestions)

        labels: dict[int, list[Cell]] = {fund: [] for fund in funds}
        deciders: dict[int, list[Cell]] = {fund: [] for fund in funds}
        for fund, (_, answers) in read.items():
            row, who = labels[fund], deciders[fund]
            for pk, name, source in answers:
                suggested = suggestions.get((fund, pk))
                if suggested:
                    if self.level:
                        suggested = suggested.rolled_up(self.rules[pk], self.level)
                    row += (
                        name,
                        source,
                        suggested.category.written(self.names),
                        suggested.confidence,
                    )
                else:
                    row += name, source, "", None
                if pk in self.guessed:
                    row.append(suggested.from_definition if suggested else None)
                if pk in self.disputed:
                    row += self.opinions.get((fund, pk), NO_OPINIONS)
                who += NOBODY if source in ("", RULE) else self.deciders[changesets[fund, pk]]
        return labels, deciders

    def _read(self, labels: Labels) -> tuple[dict[int, Reading], list[tuple[int, str, str]]]:
        readings = self.reader.read({pk: Stored(key, source) for pk, key, source in labels})
        return readings, [(pk, *self._label(pk, reading)) for pk, reading in readings.items()]

    def _label(self, taxonomy_id: int, reading: Reading) -> tuple[str, str]:
        if reading.category is None:
            return "", UNSTATED_SOURCE if reading.unstated else reading.source
        category = self.rules[taxonomy_id].roll_up(reading.category, self.level)
        return category.written(self.names), reading.source

    def _opinions(self, opinions: Iterable[Opinion]) -> str:
        return "\n".join(f"{o.signature}: {o.category.written(self.names)}" for o in opinions)

    def _load_deciders(self, ids: set[int]) -> None:
        changesets = Changeset.objects.filter(pk__in=ids - self.deciders.keys())
        for pk, by, at in changesets.values_list("pk", "by__username", "at"):
            self.deciders[pk] = by or "", written_time(at)


def _passages(funds: set[int]) -> dict[tuple[int, int], str]:
    """By fund and taxonomy."""
    labels = Label.objects.filter(fund__in=funds, event__evidence_document__isnull=False)
    rows = labels.exclude(category="").values_list("fund", "taxonomy", "event__evidence")
    return {(fund, taxonomy): passage for fund, taxonomy, passage in rows}


def _comments(funds: set[int]) -> dict[int, list[str]]:
    found = defaultdict(list)
    comments = Comment.objects.filter(fund__in=funds)
    for fund, by, text in comments.values_list("fund", "desk_action__user__username", "text"):
        found[fund].append(f"{by}: {text}")
    return found
