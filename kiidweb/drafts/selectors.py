"""Finding drafts, and working out the taxonomies that a draft would give."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.utils import timezone

from kiidweb.core.errors import Refused, Stale
from kiidweb.core.spelling import spelling_key
from kiidweb.drafts.models import DraftEdit, MethodologyDraft
from kiidweb.drafts.rebasing import rebased
from kiidweb.taxonomy.changes import changes
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.selectors import live_taxonomies, scheme_of, visible_taxonomies
from kiidweb.taxonomy.structure import check_structure
from kiidweb.workshop.services import ACTION, Archive, Restore, UndoEdit, parse


def get_draft(name: str) -> MethodologyDraft:
    draft = MethodologyDraft.objects.filter(key=spelling_key(name)).first()
    if draft is None:
        known = ", ".join(map(str, open_drafts()))
        raise Refused(f"There is no draft “{name}”." + (f" There are: {known}." if known else ""))
    return draft


def open_drafts() -> QuerySet[MethodologyDraft]:
    return MethodologyDraft.objects.filter(applied_at=None)


def due_drafts() -> QuerySet[MethodologyDraft]:
    return (
        open_drafts().filter(effective_on__lte=timezone.localdate()).order_by("effective_on", "pk")
    )


def ready_drafts() -> Iterator[MethodologyDraft]:
    """Yield the due drafts that can be applied. Each is checked lazily, after the one before."""
    return (draft for draft in due_drafts() if not obstacle(draft))


def check_open(draft: MethodologyDraft) -> None:
    if draft.applied_at:
        raise Stale(f"“{draft}” has taken effect. To work on it again, undo it first.")


def obstacle(draft: MethodologyDraft) -> str:
    """Return why the draft could not take effect today, or a blank if it could."""
    try:
        return "" if DraftedTaxonomies(draft).changed else "It would change nothing."
    except Refused as refusal:
        return str(refusal)


class DraftedTaxonomies:
    """Unsaved copies of today's taxonomies with a draft's edits applied, or else Refused."""

    def __init__(self, draft: MethodologyDraft) -> None:
        check_open(draft)
        self.live = {taxonomy.key: taxonomy for taxonomy in live_taxonomies()}
        self.by_key = dict(self.live)
        for edit in draft.edits.all():
            try:
                self.take(edit)
            except Refused as refusal:
                raise Refused(f"The edit “{edit}” can no longer be applied. {refusal}") from refusal
        self.check()

    @property
    def taxonomies(self) -> list[Taxonomy]:
        return list(self.by_key.values())

    @property
    def changed(self) -> list[Taxonomy]:
        return [
            taxonomy
            for key, taxonomy in self.by_key.items()
            if key not in self.live or changes(self.live[key].rules, taxonomy.rules)
        ]

    def get(self, name: str) -> Taxonomy:
        if taxonomy := self.by_key.get(spelling_key(name)):
            return taxonomy
        raise Refused(f"There is no taxonomy “{name}” in use.")

    def take(self, edit: DraftEdit) -> list[str]:
        """Apply one more edit, and return what it changed, in sentences."""
        key = spelling_key(edit.taxonomy)
        is_new = key not in self.by_key and not edit.action and not edit.rules_before
        if is_new and visible_taxonomies().filter(key=key).exists():
            raise Refused(f"An archived taxonomy is called “{edit.taxonomy}”.")
        if is_new:  # A negative id cannot be mistaken for that of a stored taxonomy.
            self.by_key[key] = Taxonomy(pk=-1 - len(self.by_key), name=edit.taxonomy, key=key)
        taxonomy = self.get(edit.taxonomy)
        rules = _edited(taxonomy.rules, edit)
        check_structure(rules)
        self.by_key[key] = taxonomy.with_rules(rules)
        return ["Created"] * is_new + changes(taxonomy.rules, rules)

    def check(self) -> None:
        scheme_of(self.taxonomies).check()


def _edited(rules: Rules, edit: DraftEdit) -> Rules:
    if not edit.action:
        before, after = (
            Rules.from_json(edit.rules_before or "{}"),
            Rules.from_json(edit.rules_after),
        )
        return rebased(before, after, rules)
    action = parse(ACTION, edit.action)
    if isinstance(action, UndoEdit | Restore | Archive):
        raise Refused("A draft cannot hold an undo, a restore of an old version, or archiving.")
    return action.apply(rules)
