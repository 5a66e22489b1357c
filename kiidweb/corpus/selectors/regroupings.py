"""What a split or a merge of funds has done, or would do."""

from typing import NamedTuple

from django.db.models import Q, QuerySet

from kiidweb.core.errors import Refused
from kiidweb.corpus.deciding import BY_PEOPLE
from kiidweb.corpus.models import Fund, Label, Regrouping, ShareClass
from kiidweb.corpus.selectors.history import answer_name
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import visible_taxonomies


class LabelPair(NamedTuple):
    """Two funds' labels in one taxonomy."""

    taxonomy: Taxonomy
    ours: Label | None
    theirs: Label | None

    @property
    def is_conflict(self) -> bool:
        """Whether the two labels differ, and neither is the model's, which would simply be
        replaced.
        """
        ours, theirs = self.ours, self.theirs
        if not (ours and theirs and ours.source in BY_PEOPLE and theirs.source in BY_PEOPLE):
            return False
        return not self.taxonomy.rules.same(ours.category, theirs.category)

    @property
    def our_name(self) -> str:
        return self._name(self.ours)

    @property
    def their_name(self) -> str:
        return self._name(self.theirs)

    def _name(self, label: Label | None) -> str:
        key = label.category if label else ""
        today = self.taxonomy.rules.follow(key)
        return today.name if today else answer_name(self.taxonomy, key) or "No label"


def peoples_labels(fund: Fund) -> QuerySet[Label]:
    return fund.labels.filter(source__in=BY_PEOPLE)


def label_pairs(fund: Fund, other: Fund) -> list[LabelPair]:
    ours, theirs = ({label.taxonomy_id: label for label in f.labels.all()} for f in (fund, other))
    return [LabelPair(t, ours.get(t.pk), theirs.get(t.pk)) for t in visible_taxonomies()]


def regroupings_of(fund: Fund) -> QuerySet[Regrouping]:
    """Return a fund's splits and merges that have not been undone, the newest first."""
    own = Regrouping.objects.filter(Q(source=fund) | Q(target=fund), undone=False)
    return own.select_related("source", "target", "by").order_by("-pk")


def successor_of(fund: Fund) -> Fund | None:
    """The fund that holds a merged one's share classes."""
    merge = fund.given_away.filter(kind=Regrouping.Kind.MERGE, undone=False).last()
    split = fund.taken_in.filter(kind=Regrouping.Kind.SPLIT, undone=True).last()
    return merge.target if merge else split.source if split else None


def find_share_class(code: str) -> ShareClass | None:
    """Return the share class with this id or ISIN, or None."""
    seen, code = ShareClass.objects.exclude(fund__state=Fund.State.STAGED), code.strip()
    return seen.filter(code=code).first() or seen.exclude(isin="").filter(isin=code.upper()).first()


def get_share_class(code: str) -> ShareClass:
    if (found := find_share_class(code)) is None:
        raise Refused(f"No fund has the id or ISIN “{code.strip()}”.")
    return found


def fund_with_id(code: str) -> Fund:
    """Return the fund that has a share class with this id or ISIN."""
    return get_share_class(code).fund


def with_absorbed(fund_id: int) -> set[int]:
    """A fund's id, and the ids of all that became part of it by a merge or an undone split."""
    merged = Regrouping.objects.filter(kind=Regrouping.Kind.MERGE, undone=False, target=fund_id)
    rejoined = Regrouping.objects.filter(kind=Regrouping.Kind.SPLIT, undone=True, source=fund_id)
    parts = [*merged.values_list("source", flat=True), *rejoined.values_list("target", flat=True)]
    return {fund_id}.union(*map(with_absorbed, parts))
