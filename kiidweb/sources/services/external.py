"""Loading another system's classes as suggestions. Loading never makes them labels."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db import connection, transaction
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.bulk import batches, insert_rows
from kiidweb.core.errors import Refused, Stale
from kiidweb.core.spelling import clean_name, clean_text, spelling_key
from kiidweb.corpus.models import Fund, ShareClass
from kiidweb.readers.sheets.table import Rejection
from kiidweb.review.services.rebuilds import request_rebuild
from kiidweb.runs.sources.models import SourceAnswer, SourceKind, SuggestionSource
from kiidweb.sources.sheets import ExternalRow
from kiidweb.taxonomy.models import Taxonomy

LONGEST_VALUE = 500
FIELDS = ("source", "fund", "share_class", "value", "category", "at")


@dataclass(frozen=True)
class LoadResult:
    source: SuggestionSource
    funds: int
    changed: int
    unmatched: list[str]
    """The values that match no class. They suggest nothing until an expert maps them."""
    rejections: list[Rejection]

    def __str__(self) -> str:
        text = (
            f"Loaded {self.funds:,} funds from {self.source}, of which {self.changed:,} are new or "
            "changed."
        )
        if self.unmatched:
            text += f" Values that match no class yet: {len(self.unmatched):,}."
        return f"{text} Rows left out: {len(self.rejections):,}." if self.rejections else text


def load_external(
    *,
    taxonomy: Taxonomy,
    name: str,
    rows: Sequence[ExternalRow],
    rejections: Iterable[Rejection] = (),
    by: User | None,
) -> LoadResult:
    """Store a source's suggestions for the funds in `rows`. Its other suggestions are kept."""
    name = clean_name(name)
    given, rejected = _by_fund(rows)
    rejected = sorted([*rejections, *rejected], key=lambda rejection: rejection.row)
    if not given:
        raise Refused(f"No row could be used. {rejected[0] if rejected else ''}".strip())
    with transaction.atomic():
        source = _source_named(taxonomy, name)
        source.by, source.changed_at = by, timezone.now()
        source.save()
        keys = {value: _class_key(source, value) for _, value in given.values() if value}
        stored = {
            fund_id: (share_class_id, value, key)
            for fund_id, share_class_id, value, key in source.answers.values_list(
                "fund", "share_class", "value", "category"
            )
        }
        wanted = {pk: (of, value, keys[value]) for pk, (of, value) in given.items() if value}
        changed = [pk for pk in given if stored.get(pk) != wanted.get(pk)]
        for some in batches(changed):
            source.answers.filter(fund__in=some).delete()
        now = connection.ops.adapt_datetimefield_value(source.changed_at)
        new = ((source.pk, pk, *wanted[pk], now) for pk in changed if pk in wanted)
        insert_rows(SourceAnswer, FIELDS, new)
        request_rebuild()
    unmatched = sorted(value for value, key in keys.items() if not key)
    return LoadResult(source, len(given), len(changed), unmatched, rejected)


@transaction.atomic
def map_values(*, source: SuggestionSource, classes: Mapping[str, str]) -> None:
    """Map a source's values to classes, given by name. A blank name maps a value to no class."""
    source.refresh_from_db(from_queryset=SuggestionSource.objects.select_for_update())
    if not source.is_external:
        raise Refused("Only an external source has values to map.")
    rules = source.taxonomy.rules
    for value, name in classes.items():
        key = rules.find(name) if name else ""
        if key is None or (key and not rules.can_give(key)):
            raise Stale(f"“{source.taxonomy}” has no class “{name}”, so nothing was saved.")
        # Leave an equivalent mapping alone. Storing the merged class's key would keep the value on
        # that class even after the merge is undone.
        if not rules.same(key, _class_key(source, value)):
            source.mapping[spelling_key(value)] = key
    source.save(update_fields=["mapping"])
    for value, key in set(source.answers.values_list("value", "category")):
        if (mapped := _class_key(source, value)) != key:
            source.answers.filter(value=value).update(category=mapped, at=timezone.now())
    request_rebuild()


def _source_named(taxonomy: Taxonomy, name: str) -> SuggestionSource:
    Taxonomy.objects.select_for_update().get(pk=taxonomy.pk)
    external = taxonomy.sources.filter(kind=SourceKind.EXTERNAL)
    same = (source for source in external if spelling_key(source.name) == spelling_key(name))
    return next(same, SuggestionSource(taxonomy=taxonomy, kind=SourceKind.EXTERNAL, name=name))


def _class_key(source: SuggestionSource, value: str) -> str:
    return source.mapping.get(spelling_key(value), source.taxonomy.rules.find(value)) or ""


def _by_fund(rows: Sequence[ExternalRow]) -> tuple[dict[int, tuple[int, str]], list[Rejection]]:
    """Return each fund's share class and value, and the rejected rows.

    If a fund's rows give different values, all of them are rejected.
    """
    known, rejections = _ShareClasses(), []
    said: dict[int, list[tuple[int, ExternalRow]]] = defaultdict(list)
    for row in rows:
        try:
            fund_id, share_class_id = known.find(row)
            value = clean_text(row.value, LONGEST_VALUE)
            said[fund_id].append((share_class_id, row._replace(value=value)))
        except Refused as refusal:
            rejections.append(Rejection(row.number, str(refusal)))
    given = {}
    for fund_id, its_rows in said.items():
        values = {spelling_key(row.value): row.value for _, row in its_rows if row.value}
        if len(values) > 1:
            reason = f"One fund is given both “{'” and “'.join(values.values())}”."
            rejections += [Rejection(row.number, reason) for _, row in its_rows]
        else:
            given[fund_id] = min(pk for pk, _ in its_rows), next(iter(values.values()), "")
    return given, rejections


class _ShareClasses:
    def __init__(self) -> None:
        self.by_code: dict[str, tuple[int, int, str]] = {}
        self.by_isin: dict[str, dict[int, int]] = defaultdict(dict)
        shown = ShareClass.objects.exclude(fund__state=Fund.State.STAGED)
        for pk, fund_id, code, isin in shown.values_list("pk", "fund", "code", "isin"):
            self.by_code[code] = fund_id, pk, isin
            if isin:
                self.by_isin[isin][fund_id] = pk

    def find(self, row: ExternalRow) -> tuple[int, int]:
        """Return the ids of a row's fund and share class, or refuse if that is not certain."""
        isin = "".join(row.isin.split()).upper()
        found = dict(self.by_isin.get(isin or row.code.upper(), {}))
        if coded := self.by_code.get(row.code or isin):
            fund_id, pk, its_isin = coded
            if isin and its_isin and fund_id not in found:
                raise Refused(f"The id “{row.code}” belongs to {its_isin}, not to {isin}.")
            found[fund_id] = pk
        named = " and ".join(f"“{each}”" for each in (row.code, isin) if each)
        if len(found) > 1:
            raise Refused(f"More than one fund is identified by {named}.")
        if not found:
            raise Refused(
                f"No fund is identified by {named}." if named else "The row has no id or ISIN."
            )
        return next(iter(found.items()))
