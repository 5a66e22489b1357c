"""Collecting edits of the methodology in a draft, putting it into effect, and taking that back."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from django.db import transaction
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused, Stale
from kiidweb.core.spelling import clean_name, clean_text, spelling_key
from kiidweb.corpus.services import taxonomies
from kiidweb.corpus.services.locks import lock_everything
from kiidweb.corpus.services.methodology import replace_rules, undo_versions
from kiidweb.corpus.services.taxonomy_versions import MAX_REASON_LENGTH
from kiidweb.drafts.models import DraftEdit, MethodologyDraft
from kiidweb.drafts.selectors import DraftedTaxonomies, check_open, ready_drafts
from kiidweb.taxonomy import rulesfile
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.selectors import find_taxonomy, loaded_rules, scheme_of
from kiidweb.workshop.selectors.figures import keys_in_use
from kiidweb.workshop.selectors.rule_checks import check_headings, check_values
from kiidweb.workshop.services import ACTION, Action

MOST_EDITS = 500


def create_draft(*, name: str, effective_on: date | None, by: User | None) -> MethodologyDraft:
    name = clean_name(name)
    _check_date(effective_on)
    values = {"name": name, "effective_on": effective_on, "by": by}
    draft, is_new = MethodologyDraft.objects.get_or_create(values, key=spelling_key(name))
    if not is_new:
        raise Refused(f"There is a draft “{draft}” already. Choose another name.")
    return draft


@transaction.atomic
def set_date(*, draft: MethodologyDraft, effective_on: date | None) -> None:
    _lock_open(draft)
    _check_date(effective_on)
    draft.effective_on = effective_on
    draft.save(update_fields=["effective_on"])


@transaction.atomic
def delete_draft(*, draft: MethodologyDraft) -> None:
    _lock_open(draft)
    draft.delete()


def add_action(
    *, draft: MethodologyDraft, taxonomy: str, action: Action, by: User | None, why: str = ""
) -> list[DraftEdit]:
    """Add an action to a draft. It applies to the taxonomy after the draft's earlier edits."""
    edit = DraftEdit(taxonomy=taxonomy, action=ACTION.dump_python(action, mode="json"))
    return _add(draft, [edit], by, why)


def add_file(
    *, draft: MethodologyDraft, content: bytes, by: User | None, why: str = ""
) -> list[DraftEdit]:
    """Add to a draft the differences between a rules file and today's taxonomies."""
    edits = []
    for entry in rulesfile.read(content):
        live = find_taxonomy(entry.name)
        if entry.archived != bool(live and live.is_archived):
            raise Refused(f"A draft cannot archive “{entry.name}” or bring it back.")
        if live is None:
            name, rules = (
                taxonomies.check_taxonomy_name(entry.name),
                rulesfile.to_rules(entry, Rules()),
            )
            edits.append(DraftEdit(taxonomy=name, rules_after=rules.to_json()))
        elif not live.is_archived:
            after = loaded_rules(live, entry, keys_in_use(live)).to_json()
            edits.append(
                DraftEdit(taxonomy=live.name, rules_before=live.rules_json, rules_after=after)
            )
    return _add(draft, edits, by, why)


@transaction.atomic
def remove_edit(*, draft: MethodologyDraft, number: int) -> None:
    _lock_open(draft)
    if not draft.edits.filter(pk=number).delete()[0]:
        raise Stale(f"“{draft}” has no edit {number}.")


@transaction.atomic
def apply_draft(*, draft: MethodologyDraft, by: User | None) -> None:
    """Apply all of a draft's edits as one action, with one new version of each taxonomy."""
    lock_everything()
    _lock_open(draft)
    changed = {taxonomy.name: taxonomy.rules for taxonomy in DraftedTaxonomies(draft).changed}
    if not changed:
        raise Refused(f"“{draft}” would change nothing.")
    why = f"The draft “{draft}” took effect."
    draft.versions.set(replace_rules(rules=changed, by=by, why=why))
    draft.applied_at = timezone.now()
    draft.save(update_fields=["applied_at"])


def apply_due_drafts() -> None:
    """Apply each due draft in its author's name. One that cannot be applied stays open."""
    for draft in ready_drafts():
        # An expert applied, changed or deleted it meanwhile.
        with suppress(Refused, MethodologyDraft.DoesNotExist):
            apply_draft(draft=draft, by=draft.by)


@transaction.atomic
def undo_draft(*, draft: MethodologyDraft, by: User | None) -> None:
    """Undo a draft and reopen it. Its date is cleared, or it would take effect again at once."""
    lock_everything()
    draft.refresh_from_db(from_queryset=MethodologyDraft.objects.select_for_update())
    if not draft.applied_at:
        raise Stale(f"“{draft}” is not in effect.")
    versions = list(draft.versions.filter(undone=False).select_related("taxonomy"))
    in_use = {version.taxonomy_id: keys_in_use(version.taxonomy) for version in versions}
    why = f"The draft “{draft}” was undone."
    undo_versions(versions=versions, in_use=in_use, by=by, why=why)
    draft.versions.clear()
    draft.applied_at = draft.effective_on = None
    draft.save(update_fields=["applied_at", "effective_on"])


@transaction.atomic
def _add(
    draft: MethodologyDraft, edits: Sequence[DraftEdit], by: User | None, why: str
) -> list[DraftEdit]:
    _lock_open(draft)
    drafted, why = DraftedTaxonomies(draft), clean_text(why, MAX_REASON_LENGTH)
    for edit in edits:
        edit.draft, edit.by, edit.why, edit.changes = draft, by, why, drafted.take(edit)
        edit.taxonomy = drafted.get(edit.taxonomy).name
    drafted.check()
    check_headings(scheme := scheme_of(drafted.taxonomies))
    check_values(scheme)
    if not (added := [edit for edit in edits if edit.changes]):
        raise Refused(f"That would change nothing in “{draft}”.")
    if draft.edits.count() + len(added) > MOST_EDITS:
        raise Refused(f"A draft can have at most {MOST_EDITS} edits. Load a file instead.")
    return DraftEdit.objects.bulk_create(added)


def _lock_open(draft: MethodologyDraft) -> None:
    draft.refresh_from_db(from_queryset=MethodologyDraft.objects.select_for_update())
    check_open(draft)


def _check_date(day: date | None) -> None:
    if day and day <= timezone.localdate():
        raise Refused("Choose a day after today. A draft can also be put into effect at once.")
