"""Changing several taxonomies as one action: loading a rules file, or applying a draft.

`in_use` has the keys that labels store, by taxonomy id. Such a class is never removed.
"""

from collections.abc import Collection, Mapping

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.corpus.actions import Action
from kiidweb.corpus.models import Cause
from kiidweb.corpus.services.changes import changing
from kiidweb.corpus.services.locks import lock_everything
from kiidweb.corpus.services.taxonomies import create_taxonomy, toggle_archive
from kiidweb.corpus.services.taxonomy_versions import (
    append_version,
    check_scheme,
    lock_as_seen,
    lock_taxonomy,
    summary_of,
)
from kiidweb.taxonomy import rulesfile, selectors
from kiidweb.taxonomy.changes import changes
from kiidweb.taxonomy.imported_classes import carry_over
from kiidweb.taxonomy.models import Taxonomy, TaxonomyVersion
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.structure import check_structure

Kind, State = TaxonomyVersion.Kind, Taxonomy.State


def load_file(
    *,
    content: bytes,
    in_use: Mapping[int, Collection[str]],
    by: User | None,
    why: str = "",
    seen_versions: Mapping[str, int] | None = None,
) -> list[TaxonomyVersion]:
    """Make each taxonomy that a rules file names match it: all of them, or none.

    `seen_versions` is by the taxonomy's name. Returns the versions that it made.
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
                lock_as_seen(taxonomy, seen, archived_too=True)
                rules = selectors.loaded_rules(taxonomy, entry, in_use.get(taxonomy.pk, ()))
                if changes(taxonomy.rules, rules):
                    summary = f"Loaded a file: {summary_of(taxonomy.rules, rules)}"
                    versions.append(append_version(taxonomy, rules, Kind.EDIT, summary, by, why))
            if taxonomy.is_archived != entry.archived:
                versions.append(toggle_archive(taxonomy, by, why))
                archived += [taxonomy] * entry.archived
        check_scheme(archived=archived)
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
                lock_as_seen(taxonomy, taxonomy.version)
                summary = summary_of(taxonomy.rules, new)
                versions.append(append_version(taxonomy, new, Kind.EDIT, summary, by, why))
            else:
                taxonomy = create_taxonomy(name=name, rules=new, by=by, why=why)
                versions.append(taxonomy.versions.get(number=taxonomy.version))
        check_scheme(archived=())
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
            lock_taxonomy(taxonomy := version.taxonomy)
            if selectors.last_edit(taxonomy) not in (version, None):
                raise Refused(f"“{taxonomy}” has been edited since. Undo that first.")
            if taxonomy not in added:
                earlier = selectors.get_version(taxonomy, version.number - 1).rules
                rules = carry_over(taxonomy.rules, earlier, in_use[taxonomy.pk])
                check_structure(rules)
                taxonomy.versions.filter(pk=version.pk).update(undone=True)
                summary = f"Undid version {version.number}: {version.summary}"
                append_version(taxonomy, rules, Kind.UNDO, summary, by, why)
        for taxonomy in added:
            for other in set(selectors.dependents_of(taxonomy)).difference(added):
                raise Refused(f"“{other}” has come to depend on “{taxonomy}”. Undo that first.")
            lock_taxonomy(taxonomy)
            if not in_use[taxonomy.pk]:
                taxonomy.state = State.STAGED
                append_version(taxonomy, Rules(), Kind.UNDO, "Undid its creation", by, why)
            elif not taxonomy.is_archived:
                toggle_archive(taxonomy, by, why)
        check_scheme(archived=added)
