"""What an edit does to the share classes through rules and categories."""

from collections import Counter
from collections.abc import Mapping

from pydantic import BaseModel

from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.derivation import NO_OUTCOME
from kiidweb.corpus.models import Conflict
from kiidweb.corpus.selectors.history import answer_name
from kiidweb.corpus.selectors.outcomes import outcomes_of
from kiidweb.corpus.selectors.previews import previewed_share_classes
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.services.outcomes import DELIVERED
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules

CONFLICTS = {
    Conflict.EXCEPTION.value: "have a label that overrules a rule",
    Conflict.CONTRADICTION.value: "have a category that contradicts their classes",
    Conflict.NO_CATEGORY.value: "fit no category",
}


class OutcomeMove(BaseModel):
    """Share classes that move from one class to another. A blank name means no class."""

    taxonomy: str
    before: str
    after: str
    share_classes: int


class NewConflicts(BaseModel):
    """Share classes that the edit puts in conflict, so that their funds will be queued."""

    taxonomy: str
    conflict: str
    share_classes: int

    @property
    def meaning(self) -> str:
        return CONFLICTS[self.conflict]


class TableEffects(BaseModel):
    moves: list[OutcomeMove] = []
    conflicts: list[NewConflicts] = []


def table_effects(changed: Mapping[str, Rules]) -> TableEffects | None:
    """Preview new rules, given by taxonomy name. Returns None if no table is involved."""
    today = Reader()
    taxonomies = {taxonomy.key: taxonomy for taxonomy in today.taxonomies}
    for number, (name, rules) in enumerate(changed.items(), 1):
        key = spelling_key(name)
        taxonomy = taxonomies.get(key) or Taxonomy(pk=-number, name=name, key=key)
        taxonomies[key] = taxonomy.with_rules(rules)
    other = Reader(list(taxonomies.values()))
    if not (today.has_tables or other.has_tables):
        return None
    moves, conflicts = Counter[tuple[int, str, str]](), Counter[tuple[int, str]]()
    for share_classes in previewed_share_classes(other):
        stored = outcomes_of(row.id for row, _ in share_classes)
        for row, outcomes in share_classes:
            for pk in other.by_id if row.fund_state in DELIVERED else ():
                before, after = stored[row.id].get(pk, NO_OUTCOME), outcomes.get(pk, NO_OUTCOME)
                if before.category != after.category and (before.by_table or after.by_table):
                    moves[pk, before.answer, after.answer] += 1
                if after.conflict != before.conflict and after.conflict in CONFLICTS:
                    conflicts[pk, after.conflict] += 1
    return TableEffects(
        moves=[
            OutcomeMove(
                taxonomy=other.by_id[pk].name,
                before=answer_name(today.by_id.get(pk, other.by_id[pk]), before),
                after=answer_name(other.by_id[pk], after),
                share_classes=count,
            )
            for (pk, before, after), count in moves.most_common()
        ],
        conflicts=[
            NewConflicts(taxonomy=other.by_id[pk].name, conflict=conflict, share_classes=count)
            for (pk, conflict), count in conflicts.most_common()
        ],
    )
