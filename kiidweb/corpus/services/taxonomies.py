"""Creating, editing and archiving one taxonomy, and going back to an earlier version of it.

`in_use` is the keys that labels store. Going back never removes such a class.
"""

from collections.abc import Collection

from django.db import transaction

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name, spelling_key
from kiidweb.corpus.selectors.attributes import visible_attributes
from kiidweb.corpus.services.taxonomy_versions import (
    append_version,
    check_scheme,
    lock_as_seen,
    summary_of,
)
from kiidweb.readers.sheets import export_columns
from kiidweb.taxonomy import selectors
from kiidweb.taxonomy.models import Taxonomy, TaxonomyVersion
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.structure import Edit

Kind, State = TaxonomyVersion.Kind, Taxonomy.State

TURNED_INTO_AN_ATTRIBUTE = "Turned into an attribute"
ARCHIVE_SUMMARIES = {True: "Archived", False: "Brought back from the archive"}


def check_taxonomy_name(name: str) -> str:
    name = clean_name(name)
    key = spelling_key(name)
    stems = [key.removesuffix(end) for end in export_columns.SUFFIXES if key.endswith(end)]
    if key in (*export_columns.OF_FUND, "language") or any(map(selectors.find_taxonomy, stems)):
        raise Refused(f"“{name}” is already a column of the export. Choose another name.")
    return name


@transaction.atomic
def stage_taxonomy(*, name: str) -> Taxonomy:
    """The taxonomy of this name for an import to fill: the existing one, or a new, unseen one."""
    name = check_taxonomy_name(name)
    rows = Taxonomy.objects.select_for_update(no_key=True)
    taxonomy, _ = rows.get_or_create(key=spelling_key(name), defaults={"name": name})
    if taxonomy.state == State.STAGED:
        taxonomy.name = name
        taxonomy.save()
    return taxonomy


@transaction.atomic
def create_taxonomy(
    *, name: str, by: User | None, rules: Rules | None = None, why: str = ""
) -> Taxonomy:
    if existing := selectors.find_taxonomy(name):
        raise Refused(f"The name “{existing}” is already in use by a taxonomy.")
    taxonomy = stage_taxonomy(name=name)
    taxonomy.state = State.LIVE
    append_version(taxonomy, rules or Rules(), Kind.CREATED, "Created", by, why)
    return taxonomy


@transaction.atomic
def edit_taxonomy(
    *, taxonomy: Taxonomy, edit: Edit, seen_version: int, by: User | None, why: str = ""
) -> TaxonomyVersion:
    """Apply an edit, unless someone else changed the taxonomy since its author looked."""
    lock_as_seen(taxonomy, seen_version)
    rules = selectors.checked_rules(taxonomy, edit.apply(taxonomy.rules))
    return append_version(taxonomy, rules, Kind.EDIT, summary_of(taxonomy.rules, rules), by, why)


@transaction.atomic
def undo_edit(
    *,
    taxonomy: Taxonomy,
    in_use: Collection[str],
    seen_version: int,
    by: User | None,
    why: str = "",
) -> TaxonomyVersion:
    """Take back the newest edit that still stands. Undoing again takes back the one before."""
    lock_as_seen(taxonomy, seen_version)
    edit = selectors.edit_to_undo(taxonomy)
    edit.undone = True
    edit.save(update_fields=["undone"])
    rules = selectors.restored_rules(taxonomy, edit.number - 1, in_use)
    summary = f"Undid version {edit.number}: {edit.summary}"
    return append_version(taxonomy, rules, Kind.UNDO, summary, by, why)


@transaction.atomic
def restore_version(
    *,
    taxonomy: Taxonomy,
    number: int,
    in_use: Collection[str],
    seen_version: int,
    by: User | None,
    why: str = "",
) -> TaxonomyVersion:
    lock_as_seen(taxonomy, seen_version)
    rules = selectors.restored_rules(taxonomy, number, in_use)
    summary = f"Restored version {number}: {summary_of(taxonomy.rules, rules)}"
    return append_version(taxonomy, rules, Kind.EDIT, summary, by, why)


@transaction.atomic
def set_archived(
    *, taxonomy: Taxonomy, archived: bool, seen_version: int, by: User | None, why: str = ""
) -> TaxonomyVersion:
    """Hide a taxonomy from the desk, the models and the export, or bring it back whole."""
    lock_as_seen(taxonomy, seen_version, archived_too=True)
    if taxonomy.is_archived == archived:
        raise Refused(f"“{taxonomy}” is {'already' if archived else 'not'} archived.")
    version = toggle_archive(taxonomy, by, why)
    check_scheme(archived=[taxonomy] * archived)
    return version


def toggle_archive(taxonomy: Taxonomy, by: User | None, why: str) -> TaxonomyVersion:
    if taxonomy.is_archived and _has_become_an_attribute(taxonomy):
        raise Refused(
            f"“{taxonomy}” was turned into an attribute. To bring it back with the values that it "
            "has now, open Columns and press “Make it a taxonomy”."
        )
    taxonomy.state = State.LIVE if taxonomy.is_archived else State.ARCHIVED
    summary = ARCHIVE_SUMMARIES[taxonomy.is_archived]
    return append_version(taxonomy, taxonomy.rules, Kind.ARCHIVE, summary, by, why)


def _has_become_an_attribute(taxonomy: Taxonomy) -> bool:
    """An attribute that merely has the same name, such as a fact of the PDFs, does not count."""
    archiving = taxonomy.versions.filter(kind=Kind.ARCHIVE).order_by("number").last()
    was_turned = archiving is not None and archiving.why == TURNED_INTO_AN_ATTRIBUTE
    return was_turned and visible_attributes().filter(key=taxonomy.key).exists()
