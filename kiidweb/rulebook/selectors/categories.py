"""The categories of a category table as peer groups: their members, rules and moves."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import datetime

from django.db.models import Count, F, Q, QuerySet
from pydantic import BaseModel, Field

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import CellChange, Conflict, Fund, Outcome, Status
from kiidweb.corpus.selectors.conflicts import in_conflict
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.taxonomy.category_tables import CategoryTable
from kiidweb.taxonomy.edits import live_class
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category

SMALLEST_PEER_GROUP = 5
"""A category with fewer funds than this is too small for a rank within it to mean much."""
LISTED = 50


class PeerGroup(BaseModel):
    name: str
    definition: str
    stands_for: dict[str, list[str]] = Field(description="A taxonomy that is left out allows any.")
    funds: int
    share_classes: int
    too_small: bool = Field(description=f"It has members, but under {SMALLEST_PEER_GROUP} funds.")


class Gap(BaseModel):
    """A combination of classes that some funds have, and that no category allows."""

    classes: dict[str, str]
    funds: int


class Categories(BaseModel):
    columns: list[str]
    categories: list[PeerGroup]
    gaps: list[Gap]
    contradictions: int = Field(description="Funds whose category goes against their classes.")


class CategoryRule(BaseModel):
    taxonomy_id: int
    taxonomy: str
    name: str
    gives: str
    where: str


class CategoryMember(BaseModel):
    fund: int
    id: str
    name: str
    source: str


class CategoryMove(BaseModel):
    fund: int
    id: str
    before: str
    after: str
    at: datetime
    cause: str
    by: str
    why: str


class CategoryDetail(PeerGroup):
    rules: list[CategoryRule] = Field(description="Rules that give it, or one of its classes.")
    members: list[CategoryMember] = Field(description=f"The first {LISTED} share classes.")
    moves: list[CategoryMove] = Field(description=f"The latest {LISTED}, into it or out of it.")


def categories_of(taxonomy: Taxonomy) -> Categories:
    reader = Reader()
    if (table := reader.scheme.category_tables.get(taxonomy.key)) is None:
        return Categories(columns=[], categories=[], gaps=[], contradictions=0)
    sizes = _sizes(_live(taxonomy.outcomes.all()))
    contradicted = _live(in_conflict(taxonomy, Conflict.CONTRADICTION))
    return Categories(
        columns=[reader.scheme.names[key] for key in table.columns],
        categories=[_peer_group(reader, table, each, sizes) for each in taxonomy.rules.outline],
        gaps=_gaps(reader, table, taxonomy),
        contradictions=contradicted.values("fund").distinct().count(),
    )


def category_detail(taxonomy: Taxonomy, name: str, hidden: Collection[int]) -> CategoryDetail:
    """Describe one category, leaving out the `hidden` funds, which the user must check blind."""
    reader, rules = Reader(), taxonomy.rules
    if (table := reader.scheme.category_tables.get(taxonomy.key)) is None:
        raise Refused(f"“{taxonomy}” has no category table in use.")
    category = live_class(rules, name)
    own = _live(taxonomy.outcomes.filter(category=category.key))
    wanted = {**table.allowed_by(category), taxonomy.key: (category,)}
    keys = rules.members(category.key)
    moves = CellChange.objects.filter(Q(before__in=keys) | Q(after__in=keys), cell=str(taxonomy.pk))
    moves = moves.exclude(before=F("after")).exclude(fund__in=hidden)
    members = (
        own.exclude(fund__in=hidden)
        .order_by("share_class__name", "share_class")
        .values_list("fund", "share_class__code", "share_class__name", "source")
    )
    return CategoryDetail(
        **dict(_peer_group(reader, table, category, _sizes(own))),
        rules=[
            CategoryRule(
                taxonomy_id=other.pk,
                taxonomy=other.name,
                name=rule.name,
                gives=other.rules.name_of(rule.gives),
                where=rule.where,
            )
            for other in reader.taxonomies
            for rule in other.rules.decision_table
            if other.rules.resolve(rule.gives) in wanted.get(other.key, ())
        ],
        members=[
            CategoryMember(fund=fund_id, id=code, name=called, source=source)
            for fund_id, code, called, source in members[:LISTED]
        ],
        moves=[
            CategoryMove(
                fund=move.fund,
                id=move.code,
                before=rules.name_of(move.before),
                after=rules.name_of(move.after),
                at=move.cause.at,
                cause=move.cause.cause,
                by=move.cause.by,
                why=move.cause.why,
            )
            for move in moves.select_related("cause").order_by("-pk")[:LISTED]
        ],
    )


def _live(outcomes: QuerySet[Outcome]) -> QuerySet[Outcome]:
    return outcomes.filter(fund__state=Fund.State.LIVE)


def _sizes(outcomes: QuerySet[Outcome]) -> dict[str, tuple[int, int]]:
    """Count the funds and the share classes of each class, by class key."""
    rows = outcomes.values_list("category").annotate(Count("fund", distinct=True), Count("pk"))
    return {key: (funds, share_classes) for key, funds, share_classes in rows}


def _peer_group(
    reader: Reader, table: CategoryTable, category: Category, sizes: dict[str, tuple[int, int]]
) -> PeerGroup:
    funds, share_classes = sizes.get(category.key, (0, 0))
    return PeerGroup(
        name=category.name,
        definition=category.definition,
        stands_for={
            reader.scheme.names[key]: [each.name for each in classes]
            for key, classes in table.allowed_by(category).items()
        },
        funds=funds,
        share_classes=share_classes,
        too_small=0 < funds < SMALLEST_PEER_GROUP,
    )


def _gaps(reader: Reader, table: CategoryTable, taxonomy: Taxonomy) -> list[Gap]:
    """Return the commonest combinations of classes that fit no category."""
    unfit = _live(in_conflict(taxonomy, Conflict.NO_CATEGORY)).values("share_class")
    outcomes = Outcome.objects.filter(
        share_class__in=unfit,
        taxonomy__in=[reader.ids[key] for key in table.columns],
        status__in=[Status.DECIDED, Status.SPLIT],
    )
    classes = defaultdict(list)
    rows = outcomes.order_by("taxonomy").values_list("fund", "share_class", "taxonomy", "category")
    for fund_id, share_class, pk, key in rows:
        classes[fund_id, share_class].append(
            (reader.by_id[pk].name, reader.by_id[pk].rules.name_of(key))
        )
    distinct = {(fund_id, tuple(own)) for (fund_id, _), own in classes.items()}
    funds = Counter(own for _, own in sorted(distinct))
    return [Gap(classes=dict(own), funds=count) for own, count in funds.most_common(LISTED)]
