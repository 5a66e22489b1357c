"""Why each cell differs from the last release. It is asked once, when a release is made."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache

from kiidweb.corpus.models import (
    UNSTATED,
    Cause,
    Changeset,
    Fund,
    Grounds,
    Label,
    Regrouping,
    Release,
    ShareClass,
    Source,
)
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.selectors.releases import Row
from kiidweb.releases.selectors.today import Delivered
from kiidweb.taxonomy.models import Taxonomy, TaxonomyVersion
from kiidweb.taxonomy.rules import Rules
from kiidweb.transfer.models import Import

Kind = Changeset.Kind
CAUSES = {Kind.IMPORT: Cause.IMPORT, Kind.AUTO: Cause.MODEL, Kind.WITHDRAW: Cause.MODEL}
ABSENT = Row("", "", "", "", 0, {}, {}, [])

Changed = tuple[Row | None, Row, Delivered]
"""A share class as it was last released, as it is released now, and what that was read from."""


class Causes:
    def __init__(self, last: Release | None, reader: Reader) -> None:
        self.last, self.scheme = last, reader.scheme
        by_key = {taxonomy.key: taxonomy for taxonomy in reader.taxonomies}
        self.ids = {key: str(by_key[key].pk) for key in self.scheme.order}
        self.taxonomies = {pk: by_key[key] for key, pk in self.ids.items()}
        self.imports = dict(Import.objects.exclude(changeset=None).values_list("changeset", "name"))
        self._changesets: dict[int, Changeset] = {}
        self._versions = cache(self._versions_since)
        self._class_edit = cache(self._find_class_edit)
        self._condition_edit = cache(self._find_condition_edit)
        self._decision = cache(self._describe_decision)

    def of_rows(self, changed: Sequence[Changed]) -> Iterator[dict[str, Grounds]]:
        """For each share class, the grounds of the cells that changed."""
        fund_ids = {today.fund for *_, today in changed}
        labels = self._labels(fund_ids)
        renamed = [today.fund for was, now, today in changed if was and was[:4] != now[:4]]
        funds = Fund.every.select_related("name_by", "house_by").in_bulk(renamed)
        for was, now, today in changed:
            found = self._of_classes(was or ABSENT, now, labels[today.fund])
            if was and was[:4] != now[:4]:
                found |= _of_names(was, now, funds[today.fund])
            yield found

    def of_removals(self, codes: Collection[str]) -> dict[str, Grounds]:
        archived = ShareClass.objects.filter(code__in=codes, fund__state=Fund.State.ARCHIVED)
        by = dict(archived.values_list("code", "fund__archived_by__username"))
        return {
            code: Grounds(Cause.REMOVED.value, by[code] or "", why="The fund was archived.")
            if code in by
            else Grounds(Cause.REMOVED.value, why="The import that brought it was undone.")
            for code in codes
        }

    def of_edits(self) -> dict[str, dict[str, Grounds]]:
        """What `Release.edits` holds."""
        edits: dict[str, dict[str, Grounds]] = defaultdict(dict)
        for pk, then in self.last.taxonomies.items() if self.last else ():
            if pk not in self.taxonomies:
                edits[pk][""] = self._last_version(pk)
                continue
            for category in self.taxonomies[pk].rules.categories:
                key = category.key
                if then.rules.is_key(key) and then.rules.name_of(key) != category.name:
                    renaming = self._edit(pk, lambda rules, key=key: rules.name_of(key))
                    edits[pk][key] = renaming._replace(cause=Cause.RENAME.value)
        return edits

    def _of_classes(
        self, was: Row, now: Row, labels: Mapping[str, tuple[Grounds, bool]]
    ) -> dict[str, Grounds]:
        """A change of the label itself comes first: a later merge only carries it along."""
        found: dict[str, Grounds] = {}
        for pk, taxonomy in self.taxonomies.items():
            answer, key = now.answers.get(pk, ""), now.label_key(pk)
            if was.answers.get(pk, "") == answer:
                continue
            decision, is_recent = labels.get(pk) or (_of_move(was, now), True)
            if pk in now.ruled:
                still = pk in was.ruled
                edited = still and self._class_edit(pk, was.answers.get(pk, ""))
                found[pk] = edited if edited and edited.why else self._of_rule(taxonomy, found)
            elif key == was.label_key(pk) or (not answer and key not in ("", UNSTATED)):
                applies_again = pk in was.ruled
                found[pk] = (
                    self._of_rule(taxonomy, found) if applies_again else self._class_edit(pk, key)
                )
            elif is_recent or was is ABSENT:
                found[pk] = decision
            elif self.last and pk not in self.last.taxonomies:
                found[pk] = self._last_version(pk, TaxonomyVersion.Kind.ARCHIVE)
            else:
                found[pk] = decision if was.fund == now.fund else _of_move(was, now)
        return found

    def _of_rule(self, taxonomy: Taxonomy, found: Mapping[str, Grounds]) -> Grounds:
        """Behind a rule stands whoever changed the ruling answer, or else the condition."""
        above = [self.ids[key] for key in self.scheme.above(taxonomy.key)]
        edits = (self._condition_edit(pk) for pk in (str(taxonomy.pk), *above))
        behind = next(
            (found[pk] for pk in above if pk in found),
            next((edit for edit in edits if edit.why), Grounds("")),
        )
        rule = f"{taxonomy} applies only where {self.scheme.where(taxonomy.key)}." if above else ""
        return behind._replace(cause=Cause.RULE.value, why=f"{rule} {behind.why}".strip())

    def _labels(self, fund_ids: Collection[int]) -> dict[int, dict[str, tuple[Grounds, bool]]]:
        """Each label's grounds, and whether it was touched since the last release."""
        rows = list(
            Label.objects.filter(fund__in=fund_ids).values_list(
                *("fund", "taxonomy", "changeset", "event__changeset", "source"),
                *("event__reason", "event__evidence"),
            )
        )
        unknown = {pk for row in rows for pk in row[2:4]} - self._changesets.keys()
        self._changesets |= Changeset.objects.select_related("by", "approved_by", "undoes").in_bulk(
            unknown
        )
        labels: dict[int, dict[str, tuple[Grounds, bool]]] = defaultdict(dict)
        for row in rows:
            labels[row[0]][str(row[1])] = self._decision(*row[2:])
        return labels

    def _describe_decision(
        self, touched_in: int, decided_in: int, source: str, reason: str, evidence: str
    ) -> tuple[Grounds, bool]:
        touch, decision = self._changesets[touched_in], self._changesets[decided_in]
        action = touch.undoes or touch
        cause = CAUSES.get(Kind(action.kind), Cause.PERSON)
        if action.kind == Kind.SPLIT and source == Source.IMPORT:
            cause = Cause.IMPORT
        if touch.undoes:
            undone = self.imports.get(action.pk) or action.get_kind_display().lower()
            reason = f"Undid {undone} of {action.at:%Y-%m-%d}. {reason}".strip()
        elif not reason and decided_in in self.imports:
            reason = f"Imported from {self.imports[decided_in]}."
        elif not reason and action.kind in (Kind.AUTO, Kind.WITHDRAW):
            reason = "Accepted from the model." if source else "The model's label was withdrawn."
        by, approver = (str(user or "") for user in (touch.by, decision.approved_by))
        is_recent = self.last is None or touch.at > self.last.at
        return Grounds(cause.value, by, approver, reason, evidence), is_recent

    def _find_class_edit(self, pk: str, key: str) -> Grounds:
        return self._edit(pk, lambda rules: (answer := rules.resolve(key)) and answer.key)

    def _find_condition_edit(self, pk: str) -> Grounds:
        return self._edit(pk, lambda rules: (rules.applies_when, rules.otherwise))

    def _edit(self, pk: str, aspect: Callable[..., object]) -> Grounds:
        """The newest edit since the last release that changed this aspect of the rules."""
        then = self.last.taxonomies.get(pk) if self.last else None
        found, before = Grounds(Cause.TAXONOMY.value), aspect(then.rules if then else Rules())
        for version in self._versions(pk):
            if (after := aspect(version.rules)) != before:
                found, before = _of_version(version), after
        return found

    def _versions_since(self, pk: str) -> list[TaxonomyVersion]:
        then = self.last.taxonomies.get(pk) if self.last else None
        versions = TaxonomyVersion.objects.filter(taxonomy=int(pk)).select_related("by")
        return list(versions.filter(number__gt=then.version if then else 0).order_by("number"))

    def _last_version(self, pk: str, kind: str = "") -> Grounds:
        versions = [version for version in self._versions(pk) if kind in ("", version.kind)]
        return _of_version(versions[-1]) if versions else Grounds(Cause.TAXONOMY.value)


def _of_version(version: TaxonomyVersion) -> Grounds:
    why = f"{version.summary}. {version.why}".strip()
    return Grounds(Cause.TAXONOMY.value, str(version.by or ""), why=why)


def _of_names(was: Row, now: Row, fund: Fund) -> dict[str, Grounds]:
    correctors = {"isin": None, "name": fund.name_by, "company": fund.house_by}
    return {
        heading: Grounds(Cause.PERSON.value, str(by)) if by else Grounds(Cause.IMPORT.value)
        for heading, by in correctors.items()
        if getattr(was, heading) != getattr(now, heading)
    }


def _of_move(was: Row, now: Row) -> Grounds:
    """The share class has other labels because it belongs to another fund."""
    funds = (was.fund, now.fund)
    move = Regrouping.objects.filter(source__in=funds, target__in=funds).last()
    if move is None:
        return Grounds(Cause.IMPORT.value, why="The share class moved to another fund.")
    undone = " That was undone." if move.undone else ""
    return Grounds(Cause.PERSON.value, str(move.by or ""), why=f"{move}.{undone}")
