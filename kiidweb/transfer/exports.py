"""The export: a row per share class, with its fund's labels, suggestions and attributes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache

from django.db.models import Min
from django.http import QueryDict

from kiidweb.accounts.models import User
from kiidweb.autoaccept.selectors.origins import origins_of
from kiidweb.autoaccept.selectors.policies import accepted_labels
from kiidweb.core.bulk import among, batches
from kiidweb.core.errors import Refused
from kiidweb.core.forms import cleaned
from kiidweb.core.lifecycle import Lifecycle
from kiidweb.core.tables import Cell
from kiidweb.corpus.derivation import NO_OUTCOME, Outcomes
from kiidweb.corpus.models import (
    RULE,
    AttributeValue,
    Changeset,
    Fund,
    Label,
    LabelEvent,
    ShareClass,
)
from kiidweb.corpus.models.labels import of_decision
from kiidweb.corpus.selectors.attributes import visible_attributes
from kiidweb.corpus.selectors.outcomes import outcomes_of, written_outcome
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.funds.table import TableView
from kiidweb.readers.sheets import export_columns
from kiidweb.review.models import Comment
from kiidweb.review.selectors.blind_checks import Opinions, second_opinions
from kiidweb.runs.definitions.services import fits_with_guesses
from kiidweb.runs.selectors.ruled import ruled_suggestions
from kiidweb.runs.selectors.suggestions import Suggested
from kiidweb.runs.sources.base import Opinion
from kiidweb.runs.sources.selectors import other_opinions
from kiidweb.taxonomy.classes import MAX_LEVELS
from kiidweb.taxonomy.selectors import live_taxonomies, name_styles
from kiidweb.transfer.selectors import exported_share_classes, written_time

NO_OPINIONS = Opinions("", "", "", "")
NOBODY = ("", "")
MAX_VIEW_LENGTH = 20_000
CELLS_AT_ONCE = 20_000


def export_table(
    report: Callable[[float, str], None] = lambda share, step: None,
    *,
    comments: bool = False,
    level: int | None = None,
    names: str = "",
    view: str | None = None,
    by: User | None = None,
) -> tuple[list[str], Iterator[list[Cell]]]:
    """Return the export's header, and an iterator that reads its rows lazily.

    Classes are rolled up to `level`. `names` is "code" or a language, to write them in. `view` is a
    query string of the funds table, which is then exported with the columns of the user `by`.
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
        raise Refused(f"The level must be between 1 (the top) and {MAX_LEVELS}.")
    if names and names.lower() not in (known := name_styles()):
        hint = (
            f"Choose from: {', '.join(known)}."
            if known
            else "Add codes or translated names under Taxonomies."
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
        self.guessed = {fit.taxonomy_id for fit in fits_with_guesses()}
        self.sourced = [t for t in self.reader.taxonomies if t.sources.exists()]
        cited = LabelEvent.objects.filter(evidence_document__isnull=False).values("taxonomy")
        self.cited = list(live_taxonomies().filter(pk__in=cited))
        self.accepting = [t for t in self.reader.taxonomies if accepted_labels(t).exists()]
        self.deciders: dict[int, tuple[str, str]] = {}  # who and when, by changeset id
        # Cached, because a corpus has only a few hundred distinct outcomes.
        self.written = cache(
            lambda pk, outcome: written_outcome(self.rules[pk], outcome, level, names)
        )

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
        decided += [taxonomy.name + export_columns.ACCEPTED_FROM for taxonomy in self.accepting]

        def free(heading: str) -> str:
            return heading + export_columns.TAKEN * (heading.casefold() in taken)

        header += map(free, export_columns.AFTER_LABELS)
        decided = list(map(free, decided))
        taken.update(map(str.casefold, [*header, *decided, export_columns.COMMENTS, "language"]))
        header += [*(free(attribute.name) for attribute in self.attributes), *decided]
        header += [export_columns.COMMENTS] * self.with_comments
        return header + export_columns.lifecycle_headings(header)

    def rows(self, ids: list[int]) -> Iterator[list[Cell]]:
        share_classes = ShareClass.objects.filter(pk__in=ids).values_list(
            *("pk", "fund", "fund__group", "fund__fold", "isin", "fund__name", "lifecycle"),
            *("code", "name", "fund__house", "fund__policy__text", "fund__excerpt__text"),
        )
        funds = {fund for _, fund, *_ in share_classes}
        outcomes, deciders = outcomes_of(ids), self._deciders(funds)
        # The runners-up are needed only to roll suggestions up to a higher level.
        suggestions = ruled_suggestions(self.reader, funds, with_runners_up=bool(self.level))
        firsts = ShareClass.objects.filter(fund__in=funds).values("fund").annotate(first=Min("pk"))
        keys = dict(
            ShareClass.objects.filter(pk__in=firsts.values("first")).values_list("fund", "code")
        )
        passages = _passages(funds) if self.cited else {}
        origins = origins_of(funds) if self.accepting else {}
        stored = AttributeValue.objects.filter(share_class__in=ids if self.attributes else [])
        values = {
            (share_class, attribute): text
            for share_class, attribute, text in stored.values_list(
                "share_class", "attribute", "text"
            )
        }
        others = other_opinions(funds, self.sourced) if self.sourced else {}
        comments = _comments(funds) if self.with_comments else None
        for pk, fund, group, fold, isin, fund_name, lifecycle, *texts in share_classes:
            labels, who = self._class_cells(fund, outcomes[pk], suggestions, deciders)
            yield [
                *(text or "" for text in texts),
                *(Fund.side_of(group, fold), *labels, isin, fund_name, keys.get(fund, "")),
                *(values.get((pk, attribute.pk), "") for attribute in self.attributes),
                *who,
                *(self._opinions(others.get((fund, t.pk), ())) for t in self.sourced),
                *(passages.get((fund, taxonomy.pk), "") for taxonomy in self.cited),
                *(origins.get((fund, taxonomy.pk), "") for taxonomy in self.accepting),
                *([] if comments is None else ["\n".join(comments[fund])]),
                *Lifecycle.parse(lifecycle),
            ]

    def _class_cells(
        self,
        fund: int,
        outcomes: Outcomes,
        suggestions: Mapping[tuple[int, int], Suggested],
        deciders: Mapping[tuple[int, int], tuple[str, str]],
    ) -> tuple[list[Cell], list[Cell]]:
        """Return one share class's class and suggestion cells, and the cells of who decided."""
        row: list[Cell] = []
        who: list[Cell] = []
        for pk, rules in self.rules.items():
            name, source = self.written(pk, outcomes.get(pk, NO_OUTCOME))
            suggested = suggestions.get((fund, pk))
            if suggested and suggested.saw_label and source:
                suggested = None
            if suggested:
                suggested = suggested.rolled_up(rules, self.level)
                row += name, source, suggested.category.written(self.names), suggested.confidence
            else:
                row += name, source, "", None
            if pk in self.guessed:
                row.append(suggested.from_definition if suggested else None)
            if pk in self.disputed:
                row += self.opinions.get((fund, pk), NO_OPINIONS)
            who += NOBODY if source in ("", RULE) else deciders.get((fund, pk), NOBODY)
        return row, who

    def _opinions(self, opinions: Iterable[Opinion]) -> str:
        return "\n".join(f"{o.signature}: {o.category.written(self.names)}" for o in opinions)

    def _deciders(self, funds: set[int]) -> dict[tuple[int, int], tuple[str, str]]:
        """Return who decided each label and when, by fund id and taxonomy id."""
        labels = Label.objects.filter(fund__in=among(funds))
        rows = list(labels.values_list("fund", "taxonomy", of_decision()))
        unknown = {changeset for *_, changeset in rows} - self.deciders.keys()
        changesets = Changeset.objects.filter(pk__in=unknown)
        for pk, by, at in changesets.values_list("pk", "by__username", "at"):
            self.deciders[pk] = by or "", written_time(at)
        return {(fund, taxonomy): self.deciders[changeset] for fund, taxonomy, changeset in rows}


def _passages(funds: set[int]) -> dict[tuple[int, int], str]:
    """Return the passages that people cited as evidence, by fund id and taxonomy id."""
    labels = Label.objects.filter(fund__in=funds, event__evidence_document__isnull=False)
    rows = labels.exclude(category="").values_list("fund", "taxonomy", "event__evidence")
    return {(fund, taxonomy): passage for fund, taxonomy, passage in rows}


def _comments(funds: set[int]) -> dict[int, list[str]]:
    found = defaultdict(list)
    comments = Comment.objects.filter(fund__in=funds)
    for fund, by, text in comments.values_list("fund", "desk_action__user__username", "text"):
        found[fund].append(f"{by}: {text}")
    return found
