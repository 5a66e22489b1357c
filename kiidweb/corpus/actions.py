"""Who is making a change and why, and so the cause of each cell that it changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from kiidweb.accounts.models import User
from kiidweb.corpus.derivation import Methodology
from kiidweb.corpus.explanations import Explanation
from kiidweb.corpus.models import Cause, Changeset, Grounds, OutcomeValue

Kind = Changeset.Kind
CAUSES: Mapping[str, Cause] = {
    Kind.IMPORT: Cause.IMPORT,
    Kind.AUTO: Cause.MODEL,
    Kind.WITHDRAW: Cause.MODEL,
}
STANDING_REASONS: Mapping[str, str] = {
    Kind.AUTO: "Accepted from the model.",
    Kind.WITHDRAW: "The model's label was withdrawn.",
}


@dataclass(frozen=True)
class Action:
    cause: Cause
    by: User | None
    why: str = ""
    approved_by: User | None = None
    is_automatic: bool = False
    """Whether auto-accept makes the change, rather than a person or a file."""
    undoes: Changeset | None = None
    is_undo: bool = False
    """Whether it takes an earlier action back, even one that changed no label."""
    if_guarded: str = "Change the label instead, with a reason."
    """What to tell the user to do, should it be refused because it needs approval."""

    @classmethod
    def of(cls, changeset: Changeset, name: str = "") -> Self:
        """`name` is that of the file, where the changeset is an import or undoes one."""
        undone = changeset.undoes
        if undone:
            why = f"Undid {name or undone.get_kind_display().lower()} of {undone.at:%Y-%m-%d}."
        else:
            why = f"Imported from {name}." if name else STANDING_REASONS.get(changeset.kind, "")
        return cls(
            CAUSES.get((undone or changeset).kind, Cause.PERSON),
            changeset.by,
            why,
            approved_by=changeset.approved_by,
            is_automatic=changeset.kind == Kind.AUTO,
            undoes=undone,
            is_undo=bool(undone),
        )

    @property
    def is_exempt_from_approval(self) -> bool:
        return bool(self.approved_by) or self.cause == Cause.TAXONOMY

    @property
    def grounds(self) -> Grounds:
        return Grounds(self.cause.value, str(self.by or ""), str(self.approved_by or ""), self.why)


@dataclass
class Causes:
    """The grounds of one action, and those of its parts that have their own."""

    of_action: Grounds
    of_labels: dict[tuple[int, int], Grounds] = field(default_factory=dict)
    """By fund id and taxonomy id, for the labels that came with a reason or with evidence."""
    of_edits: dict[int, Grounds] = field(default_factory=dict)
    """By taxonomy id."""

    def of_outcome(
        self,
        methodology: Methodology,
        fund_id: int,
        taxonomy_id: int,
        before: OutcomeValue,
        after: OutcomeValue,
    ) -> Grounds:
        if before.applies and after.applies and not (self.of_labels or self.of_edits):
            return self.of_action
        applies_again = not before.applies and after.label in ("", before.label)
        if taxonomy_id in methodology.by_id and (
            (before.applies and not after.applies) or (applies_again and after.applies)
        ):
            return self._of_condition(methodology, fund_id, taxonomy_id)
        return self._first_of(fund_id, [taxonomy_id])

    def of_table(
        self, methodology: Methodology, fund_id: int, taxonomy_id: int, explanation: Explanation
    ) -> Grounds:
        """Return the cause of a rule's outcome: whoever changed one of its inputs, or else the
        rule.
        """
        behind = self.of_action
        if self.of_labels or self.of_edits:
            inputs = [pk for pk, reach in methodology.reach.items() if taxonomy_id in reach]
            behind = self._first_of(fund_id, [taxonomy_id, *inputs])
        # The summary of an edit lists every rule that it changed, and would hide this one.
        occasion = "" if behind.cause == Cause.TAXONOMY else behind.why
        return behind._replace(
            cause=Cause.RULE.value,
            why=f"{explanation.why} {occasion}".strip(),
            evidence=explanation.evidence or behind.evidence,
        )

    def _of_condition(self, methodology: Methodology, fund_id: int, taxonomy_id: int) -> Grounds:
        """Return the cause of a condition's outcome: whoever changed the ruling answer,
        if anyone.
        """
        taxonomy = methodology.by_id[taxonomy_id]
        behind = self._first_of(fund_id, [*methodology.above(taxonomy_id), taxonomy_id])
        where = methodology.scheme.where(taxonomy.key)
        condition = f"{taxonomy} applies only where {where}." if where else ""
        return behind._replace(cause=Cause.RULE.value, why=f"{condition} {behind.why}".strip())

    def _first_of(self, fund_id: int, taxonomy_ids: list[int]) -> Grounds:
        for pk in taxonomy_ids:
            if grounds := self.of_labels.get((fund_id, pk)) or self.of_edits.get(pk):
                return grounds
        return self.of_action
