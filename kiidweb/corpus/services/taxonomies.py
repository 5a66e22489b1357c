"""Every write to a taxonomy. Each makes a version, and refreshes the instance that it is given.

`in_use` is the keys that labels store. Going back never removes such a class.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from django.db import transaction
from django.utils.text import Truncator

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name, clean_text, spelling_key
from kiidweb.corpus.actions import Action
from kiidweb.corpus.models import Cause
from kiidweb.corpus.selectors.attributes import visible_attributes
from kiidweb.corpus.services.changes import changing
from kiidweb.corpus.services.locks import lock_everything
from kiidweb.readers.sheets import export_columns
from kiidweb.taxonomy import rulesfile, selectors
from kiidweb.taxonomy.changes import changes
from kiidweb.taxonomy.imported_classes import carry_over, with_imported, without_imported
from kiidweb.taxonomy.models import Taxonomy, TaxonomyVersion
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.signals import rules_changed
from kiidweb.taxonomy.structure import Edit, When, check_structure
from kiidweb.taxonomy.table_edits import without_input

Kind, State = TaxonomyVersion.Kind, Taxonomy.State

MAX_REASON_LENGTH = 500
TURNED_INTO_AN_ATTRIBUTE = "Turned into an attribute"
ARCHIVE_SUMMARIES = {True: "Archived", False: "Brought back from the archive"}


@transaction.atomic
def create_taxonomy(
    *, name: str, by: User | None, rules: Rules | None = None, why: str = ""
) -> Taxonomy:
    if existing := selectors.find_taxonomy(name):
        raise Refused(f"The name “{existing}” is already in use by a taxonomy.")
    taxonomy = stage_taxonomy(name=name)
    taxonomy.state = State.LIVE
    _append(taxonomy, rules or Rules(), Kind.CREATED, "Created", by, why)
    return taxonomy


@transaction.atomic
def edit_taxonomy(
    *, taxonomy: Taxonomy, edit: Edit, seen_version: int, by: User | None, why: str = ""
) -> TaxonomyVersion:
    """Apply an edit, unless someone else changed the taxonomy since its author looked."""
    _lock_as_seen(taxonomy, seen_version)
    rules = selectors.checked_rules(taxonomy, edit.apply(taxonomy.rules))
    return _append(taxonomy, rules, Kind.EDIT, _summary(taxonomy.rules, rules), by, why)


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
    _lock_as_seen(taxonomy, seen_version)
    edit = selectors.edit_to_undo(taxonomy)
    edit.undone = True
    edit.save(update_fields=["undone"])
    rules = selectors.restored_rules(taxonomy, edit.number - 1, in_use)
    summary = f"Undid version {edit.number}: {edit.summary}"
    return _append(taxonomy, rules, Kind.UNDO, summary, by, why)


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
    _lock_as_seen(taxonomy, seen_version)
    rules = selectors.restored_rules(taxonomy, number, in_use)
    summary = f"Restored version {number}: {_summary(taxonomy.rules, rules)}"
    return _append(taxonomy, rules, Kind.EDIT, summary, by, why)


@transaction.atomic
def set_archived(
    *, taxonomy: Taxonomy, archived: bool, seen_version: int, by: User | None, why: str = ""
) -> TaxonomyVersion:
    """Hide a taxonomy from the desk, the models and the export, or bring it back whole."""
    _lock_as_seen(taxonomy, seen_version, archived_too=True)
    if taxonomy.is_archived == archived:
        raise Refused(f"“{taxonomy}” is {'already' if archived else 'not'} archived.")
    version = _toggle_archive(taxonomy, by, why)
    _check_scheme(archived=[taxonomy] * archived)
    return version


def load_file(
    *,
    content: bytes,
    in_use: Mapping[int, Collection[str]],
    by: User | None,
    why: str = "",
    seen_versions: Mapping[str, int] | None = None,
) -> list[TaxonomyVersion]:
    """Make each taxonomy that a rules file names match it: all of them, or none.

    `in_use` is by taxonomy id, and `seen_versions` by name. Returns the versions that it made.
    """
    with changing(Action(Cause.TAXONOMY, by, f"Loaded a file. {why}".strip())):
        lock_everything()
        versions, archived = [], []
        for entry in rulesfile.read(content):
            taxonomy = selectors.find_taxonomy(entry.name)
            if taxonomy is None:
                rules = rulesfile.to_rules(entry, Rules())
                taxonomy = create_taxonomy(name=entry.name, rules=rules, by=by, why=why)
                versions.append(taxonomy.versions.get(number=taxonomy.version))
            else:
                seen = (seen_versions or {}).get(taxonomy.name, taxonomy.version)
                _lock_as_seen(taxonomy, seen, archived_too=True)
                rules = selectors.loaded_rules(taxonomy, entry, in_use.get(taxonomy.pk, ()))
                if changes(taxonomy.rules, rules):
                    summary = f"Loaded a file: {_summary(taxonomy.rules, rules)}"
                    versions.append(_append(taxonomy, rules, Kind.EDIT, summary, by, why))
            if taxonomy.is_archived != entry.archived:
                versions.append(_toggle_archive(taxonomy, by, why))
                archived += [taxonomy] * entry.archived
        _check_scheme(archived=archived)
        return versions


def replace_rules(
    *, rules: Mapping[str, Rules], by: User | None, why: str
) -> list[TaxonomyVersion]:
    """Give taxonomies other rules as one action, by their names. A new name adds a taxonomy."""
    with changing(Action(Cause.TAXONOMY, by, why)):
        lock_everything()
        versions = []
        for name, new in rules.items():
            if taxonomy := selectors.find_taxonomy(name):
                _lock_as_seen(taxonomy, taxonomy.version)
                summary = _summary(taxonomy.rules, new)
                versions.append(_append(taxonomy, new, Kind.EDIT, summary, by, why))
            else:
                taxonomy = create_taxonomy(name=name, rules=new, by=by, why=why)
                versions.append(taxonomy.versions.get(number=taxonomy.version))
        _check_scheme(archived=())
        return versions


def undo_versions(
    *,
    versions: Collection[TaxonomyVersion],
    in_use: Mapping[int, Collection[str]],
    by: User | None,
    why: str,
) -> None:
    """Take back what `replace_rules` did. A taxonomy that it added goes, or is archived if used."""
    with changing(Action(Cause.TAXONOMY, by, why, is_undo=True)):
        lock_everything()
        added = [version.taxonomy for version in versions if version.kind == Kind.CREATED]
        for version in versions:
            _lock(taxonomy := version.taxonomy)
            if selectors.last_edit(taxonomy) not in (version, None):
                raise Refused(f"“{taxonomy}” has been edited since. Undo that first.")
            if taxonomy not in added:
                earlier = selectors.get_version(taxonomy, version.number - 1).rules
                rules = carry_over(taxonomy.rules, earlier, in_use[taxonomy.pk])
                check_structure(rules)
                taxonomy.versions.filter(pk=version.pk).update(undone=True)
                summary = f"Undid version {version.number}: {version.summary}"
                _append(taxonomy, rules, Kind.UNDO, summary, by, why)
        for taxonomy in added:
            for other in set(selectors.dependents_of(taxonomy)).difference(added):
                raise Refused(f"“{other}” has come to depend on “{taxonomy}”. Undo that first.")
            _lock(taxonomy)
            if not in_use[taxonomy.pk]:
                taxonomy.state = State.STAGED
                _append(taxonomy, Rules(), Kind.UNDO, "Undid its creation", by, why)
            elif not taxonomy.is_archived:
                _toggle_archive(taxonomy, by, why)
        _check_scheme(archived=added)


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
def publish_import(
    *,
    taxonomy: Taxonomy,
    names: Iterable[str],
    by: User | None,
    why: str = "",
    like: Rules | None = None,
) -> list[str]:
    """Add the classes that a file brings, and show a staged taxonomy. Returns the new keys.

    `like` gives the new classes their parents, and says if a new taxonomy allows several classes.
    """
    _lock(taxonomy)
    before = taxonomy.rules
    rules = with_imported(before, names, like)
    if taxonomy.state == State.STAGED:
        rules = replace(rules, multiple=True) if like and like.multiple else rules
        taxonomy.state = State.LIVE
        _append(taxonomy, rules, Kind.CREATED, "Created by an import", by, why)
    elif rules != before:
        _append(taxonomy, rules, Kind.IMPORT, _summary(before, rules), by, why)
    return [category.key for category in rules.categories[len(before.categories) :]]


@transaction.atomic
def take_back_classes(
    *, taxonomy: Taxonomy, keys: Collection[str], by: User | None, why: str = ""
) -> None:
    """Remove classes that an undone import brought and that no label uses any more."""
    _lock(taxonomy)
    needed = selectors.scheme_of(selectors.visible_taxonomies()).classes_needed(taxonomy.key)
    rules = without_imported(taxonomy.rules, set(keys) - needed)
    if rules != taxonomy.rules:
        _append(taxonomy, rules, Kind.IMPORT, _summary(taxonomy.rules, rules), by, why)


@transaction.atomic
def take_back_taxonomy(*, taxonomy: Taxonomy, by: User | None, why: str = "") -> None:
    """Empty and hide a taxonomy that an undone import created. Its name is free again."""
    _lock(taxonomy)
    for other in selectors.dependents_of(taxonomy):
        _lock(other)
        kept = {c.taxonomy: list(c.classes) for c in other.rules.applies_when}
        kept = {name: kept[name] for name in kept if spelling_key(name) != taxonomy.key}
        rules = without_input(When(kept, other.rules.otherwise).apply(other.rules), taxonomy.key)
        _append(other, rules, Kind.IMPORT, _summary(other.rules, rules), by, why)
    taxonomy.state = State.STAGED
    _append(taxonomy, Rules(), Kind.IMPORT, "Taken back with its import", by, why)


def _toggle_archive(taxonomy: Taxonomy, by: User | None, why: str) -> TaxonomyVersion:
    if taxonomy.is_archived and _has_become_an_attribute(taxonomy):
        raise Refused(
            f"“{taxonomy}” was turned into an attribute. To bring it back with the values that it "
            "has now, open Columns and press “Make it a taxonomy”."
        )
    taxonomy.state = State.LIVE if taxonomy.is_archived else State.ARCHIVED
    summary = ARCHIVE_SUMMARIES[taxonomy.is_archived]
    return _append(taxonomy, taxonomy.rules, Kind.ARCHIVE, summary, by, why)


def _has_become_an_attribute(taxonomy: Taxonomy) -> bool:
    """An attribute that merely has the same name, such as a fact of the PDFs, does not count."""
    archiving = taxonomy.versions.filter(kind=Kind.ARCHIVE).order_by("number").last()
    was_turned = archiving is not None and archiving.why == TURNED_INTO_AN_ATTRIBUTE
    return was_turned and visible_attributes().filter(key=taxonomy.key).exists()


def _check_scheme(*, archived: Collection[Taxonomy]) -> None:
    scheme = selectors.scheme_of(selectors.live_taxonomies())
    scheme.check()
    for taxonomy in archived:
        scheme.check_unread(taxonomy.name)


def _lock(taxonomy: Taxonomy) -> None:
    taxonomy.refresh_from_db(from_queryset=Taxonomy.objects.select_for_update(no_key=True))


def _lock_as_seen(taxonomy: Taxonomy, seen_version: int, *, archived_too: bool = False) -> None:
    lock_everything()  # Also keeps two experts from each adding one half of a cycle.
    _lock(taxonomy)
    selectors.check_unchanged(taxonomy, seen_version)
    if taxonomy.is_archived and not archived_too:
        raise Refused(f"The taxonomy “{taxonomy}” is archived. Bring it back first.")


def _summary(before: Rules, after: Rules) -> str:
    if not (sentences := changes(before, after)):
        raise Refused("That would change nothing.")
    return Truncator("; ".join(sentences)).chars(300)


def _append(
    taxonomy: Taxonomy, rules: Rules, kind: str, summary: str, by: User | None, why: str
) -> TaxonomyVersion:
    why = clean_text(why, MAX_REASON_LENGTH)
    before = taxonomy.rules
    action = Action(Cause.TAXONOMY, by, f"{summary}. {why}".strip(), is_undo=kind == Kind.UNDO)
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
