"""Previewing and applying an action on a taxonomy: an edit, undo, restore or rules file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.corpus.selectors.clients import wording_warnings
from kiidweb.corpus.selectors.merges import decided_during_a_merge
from kiidweb.corpus.services import taxonomies as services
from kiidweb.corpus.services.methodology import load_file
from kiidweb.taxonomy import rulesfile, selectors
from kiidweb.taxonomy.changes import changes
from kiidweb.taxonomy.classes import listed
from kiidweb.taxonomy.models import Taxonomy, TaxonomyVersion
from kiidweb.taxonomy.rules import Category, Rules
from kiidweb.taxonomy.scheme import Scheme
from kiidweb.taxonomy.structure import Edit
from kiidweb.taxonomy.table_edits import SetRule
from kiidweb.workshop.selectors.conditions import ConditionEffect, condition_effects
from kiidweb.workshop.selectors.figures import EstimatedScores, held_out, keys_in_use, stored_counts
from kiidweb.workshop.selectors.rule_checks import check_headings, check_values
from kiidweb.workshop.selectors.table_effects import TableEffects, table_effects

T = TypeVar("T")

MOST_LISTED = 100


@dataclass(frozen=True)
class UndoEdit:
    """Undo the newest edit that has not been undone yet."""

    action: Literal["undo"] = "undo"


@dataclass(frozen=True)
class Restore:
    """Go back to the rules of an earlier version."""

    number: int
    action: Literal["restore"] = "restore"


@dataclass(frozen=True)
class Archive:
    """Archive the taxonomy, or bring it back."""

    archived: bool = True
    action: Literal["archive"] = "archive"


Action = Annotated[Edit | UndoEdit | Restore | Archive, Field(discriminator="action")]
ACTION: TypeAdapter[Action] = TypeAdapter(Action)


class ClassMove(BaseModel):
    """Funds that move from one class to another. None stands for the review queue."""

    source: str | None
    target: str | None
    funds: int


class UnmergedFund(BaseModel):
    """A fund that was labelled while two classes were merged. Undoing the merge queues it."""

    id: int
    name: str
    label: str


class EditPreview(BaseModel):
    taxonomy: str
    version: int
    changes: list[str]
    moves: list[ClassMove] = []
    warnings: list[str] = []
    conditions: list[ConditionEffect] = []
    unmerged: int = 0
    unmerged_funds: list[UnmergedFund] = []
    before: EstimatedScores | None = None
    after: EstimatedScores | None = None
    tables: TableEffects | None = None
    """If a file changes several taxonomies, only the last preview has this, for the whole file."""

    @property
    def moved(self) -> int:
        return sum(move.funds for move in self.moves)


def parse(shape: TypeAdapter[T], values: object) -> T:
    try:
        return shape.validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise Refused(f"{first['loc'][-1] if first['loc'] else 'Input'}: {first['msg']}.") from None


def preview_action(taxonomy: Taxonomy, action: Action) -> EditPreview:
    match action:
        case Archive(archived):
            others = selectors.live_taxonomies().exclude(pk=taxonomy.pk)
            scheme = selectors.scheme_of([*others, *([] if archived else [taxonomy])])
            scheme.check()
            if archived:
                scheme.check_unread(taxonomy.name)
            sentences = [services.ARCHIVE_SUMMARIES[archived]]
            return EditPreview(taxonomy=taxonomy.name, version=taxonomy.version, changes=sentences)
        case UndoEdit():
            number = selectors.edit_to_undo(taxonomy).number - 1
            rules = selectors.restored_rules(taxonomy, number, keys_in_use(taxonomy))
        case Restore(number):
            rules = selectors.restored_rules(taxonomy, number, keys_in_use(taxonomy))
        case _:
            rules = edited_rules(taxonomy, action)
    effect = _effect(taxonomy, rules)
    effect.tables = None if taxonomy.is_archived else table_effects({taxonomy.name: rules})
    return effect


def edited_rules(taxonomy: Taxonomy, edit: Edit) -> Rules:
    """Return the taxonomy's rules after an edit, or refuse the edit."""
    rules = selectors.checked_rules(taxonomy, edit.apply(taxonomy.rules))
    if isinstance(edit, SetRule):
        scheme = selectors.scheme_of(selectors.live_taxonomies()).with_rules(taxonomy.name, rules)
        check_headings(scheme)
        check_values(scheme)
    return rules


def take_action(
    taxonomy: Taxonomy, action: Action, *, seen_version: int, by: User | None, why: str
) -> TaxonomyVersion:
    given: dict[str, Any] = {
        "taxonomy": taxonomy,
        "seen_version": seen_version,
        "by": by,
        "why": why,
    }
    match action:
        case Archive(archived):
            return services.set_archived(archived=archived, **given)
        case UndoEdit():
            return services.undo_edit(in_use=keys_in_use(taxonomy), **given)
        case Restore(number):
            return services.restore_version(number=number, in_use=keys_in_use(taxonomy), **given)
        case SetRule():
            selectors.check_unchanged(taxonomy, seen_version)
            edited_rules(taxonomy, action)
    return services.edit_taxonomy(edit=action, **given)


def preview_rules(content: bytes, *, with_tables: bool = True) -> list[EditPreview]:
    """Return a preview for each taxonomy that the file would change. A new one has version 0.

    Previewing the decision and category tables takes as long as applying them, so `with_tables` can
    turn that part off.
    """
    loaded = []
    scheme = {taxonomy.name: taxonomy.rules for taxonomy in selectors.live_taxonomies()}
    for entry in rulesfile.read(content):
        if taxonomy := selectors.find_taxonomy(entry.name):
            name = taxonomy.name
            scheme[name] = selectors.loaded_rules(taxonomy, entry, keys_in_use(taxonomy))
        else:
            name = services.check_taxonomy_name(entry.name)
            scheme[name] = rulesfile.to_rules(entry, Rules())
        loaded.append((entry, taxonomy, name, scheme.pop(name) if entry.archived else scheme[name]))
    (after := Scheme(scheme)).check()
    check_values(after)

    previews = []
    for entry, taxonomy, name, rules in loaded:
        if taxonomy:
            effect = _effect(taxonomy, rules)
        else:
            bare = replace(_without_tables(rules), multiple=False, applies_when=(), otherwise=None)
            settings = changes(bare, rules)
            count = len(rules.classes)
            created = f"Created, with {count} {'class' if count == 1 else 'classes'}"
            created += f" on {rules.levels} levels" * (rules.levels > 1)
            effect = EditPreview(taxonomy=name, version=0, changes=[created, *settings])
        if entry.archived != bool(taxonomy and taxonomy.is_archived):
            effect.changes.append(services.ARCHIVE_SUMMARIES[entry.archived])
        if effect.changes:
            previews.append(effect)
    if previews and with_tables:
        previews[-1].tables = table_effects(scheme)
    return previews


def load_rules(
    content: bytes, *, seen_versions: Mapping[str, int], by: User | None, why: str
) -> list[TaxonomyVersion]:
    in_use = {taxonomy.pk: keys_in_use(taxonomy) for taxonomy in selectors.visible_taxonomies()}
    return load_file(content=content, in_use=in_use, seen_versions=seen_versions, by=by, why=why)


def _without_tables(rules: Rules) -> Rules:
    return replace(rules, decision_table=(), category_table=())


def _effect(taxonomy: Taxonomy, rules: Rules) -> EditPreview:
    sentences = changes(taxonomy.rules, rules)
    if sentences and _without_tables(rules) == _without_tables(taxonomy.rules):
        return EditPreview(taxonomy=taxonomy.name, version=taxonomy.version, changes=sentences)
    moves: Counter[tuple[str | None, str | None]] = Counter()
    for key, funds in stored_counts(taxonomy).items():
        old, new = taxonomy.rules.resolve(key), rules.resolve(key)
        if _classes_of(old) != _classes_of(new):
            moves[_place(old), _place(new)] += funds
    gaining = {target for _, target in moves}
    settled = [category for category in taxonomy.rules.classes if category.name not in gaining]
    queued = decided_during_a_merge(taxonomy).values("fund")
    unmerged = decided_during_a_merge(taxonomy.with_rules(rules)).exclude(fund__in=queued)
    listed_funds = unmerged.order_by("fund_id").values_list("fund", "fund__name", "category")
    return EditPreview(
        unmerged=unmerged.count(),
        unmerged_funds=[
            UnmergedFund(id=pk, name=name, label=rules.name_of(key))
            for pk, name, key in listed_funds[:MOST_LISTED]
        ],
        taxonomy=taxonomy.name,
        version=taxonomy.version,
        changes=sentences,
        moves=[ClassMove(source=a, target=b, funds=funds) for (a, b), funds in moves.most_common()],
        warnings=list(wording_warnings(taxonomy.pk, settled, rules.classes)),
        conditions=condition_effects(taxonomy.with_rules(rules)),
        before=EstimatedScores.of(held_out(taxonomy)),
        after=EstimatedScores.of(held_out(taxonomy, rules)),
    )


def _classes_of(answer: Category | None) -> set[str] | None:
    """Return an answer's class keys, so that a class "Water; Climate" equals that combination."""
    return set(listed(answer.key)) if answer and answer.is_live else None


def _place(answer: Category | None) -> str | None:
    return answer.name if answer and answer.is_live else None
