"""The steps that every write to a taxonomy shares: locking, checking and storing a new version.

Each write refreshes the instance that it is given.
"""

from collections.abc import Collection

from django.db import transaction
from django.utils.text import Truncator

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_text
from kiidweb.corpus.actions import Action
from kiidweb.corpus.models import Cause
from kiidweb.corpus.services.changes import changing
from kiidweb.corpus.services.locks import lock_everything
from kiidweb.taxonomy import selectors
from kiidweb.taxonomy.changes import changes
from kiidweb.taxonomy.models import Taxonomy, TaxonomyVersion
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.signals import rules_changed

MAX_REASON_LENGTH = 500


def lock_taxonomy(taxonomy: Taxonomy) -> None:
    taxonomy.refresh_from_db(from_queryset=Taxonomy.objects.select_for_update(no_key=True))


def lock_as_seen(taxonomy: Taxonomy, seen_version: int, *, archived_too: bool = False) -> None:
    lock_everything()  # Also keeps two experts from each adding one half of a cycle.
    lock_taxonomy(taxonomy)
    selectors.check_unchanged(taxonomy, seen_version)
    if taxonomy.is_archived and not archived_too:
        raise Refused(f"The taxonomy “{taxonomy}” is archived. Bring it back first.")


def check_scheme(*, archived: Collection[Taxonomy]) -> None:
    scheme = selectors.scheme_of(selectors.live_taxonomies())
    scheme.check()
    for taxonomy in archived:
        scheme.check_unread(taxonomy.name)


def summary_of(before: Rules, after: Rules) -> str:
    if not (sentences := changes(before, after)):
        raise Refused("That would change nothing.")
    return Truncator("; ".join(sentences)).chars(300)


def append_version(
    taxonomy: Taxonomy, rules: Rules, kind: str, summary: str, by: User | None, why: str
) -> TaxonomyVersion:
    why = clean_text(why, MAX_REASON_LENGTH)
    before, is_undo = taxonomy.rules, kind == TaxonomyVersion.Kind.UNDO
    action = Action(Cause.TAXONOMY, by, f"{summary}. {why}".strip(), is_undo=is_undo)
    with changing(action) as change:
        is_part_of_import = change.action.cause != Cause.TAXONOMY
        change.edit_methodology(taxonomy.pk, None if is_part_of_import else action.grounds)
        taxonomy.version += 1
        taxonomy.rules_json = rules.to_json()
        taxonomy.save()
    transaction.on_commit(
        lambda: rules_changed.send(Taxonomy, taxonomy=taxonomy, before=before, after=rules)
    )
    return taxonomy.versions.create(
        number=taxonomy.version,
        kind=kind,
        rules_json=taxonomy.rules_json,
        summary=summary,
        by=by,
        why=why,
    )
