from collections.abc import Collection, Iterable

from django.db.models import QuerySet

from kiidweb.core.errors import Refused, Stale
from kiidweb.core.spelling import spelling_key
from kiidweb.taxonomy import rulesfile
from kiidweb.taxonomy.changes import changes
from kiidweb.taxonomy.imported_classes import carry_over
from kiidweb.taxonomy.models import Taxonomy, TaxonomyVersion
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.scheme import Scheme
from kiidweb.taxonomy.structure import check_structure

Kind = TaxonomyVersion.Kind


def live_taxonomies() -> QuerySet[Taxonomy]:
    return Taxonomy.objects.filter(state=Taxonomy.State.LIVE)


def scheme_of(taxonomies: Iterable[Taxonomy]) -> Scheme:
    return Scheme.from_json(tuple((taxonomy.name, taxonomy.rules_json) for taxonomy in taxonomies))


def dependents_of(taxonomy: Taxonomy) -> list[Taxonomy]:
    """The live and archived taxonomies whose conditions or tables read this one."""
    return [other for other in visible_taxonomies() if taxonomy.key in other.rules.depends_on]


def name_styles() -> list[str]:
    """Return the ways in which classes can be written besides by name: "code", and languages."""
    classes = [category for taxonomy in live_taxonomies() for category in taxonomy.rules.classes]
    languages = sorted({language for category in classes for language, _ in category.names})
    return ["code"] * any(category.code for category in classes) + languages


def deepest_level() -> int:
    return max((taxonomy.rules.levels for taxonomy in live_taxonomies()), default=1)


def checked_rules(taxonomy: Taxonomy, rules: Rules) -> Rules:
    """Return the rules if they are consistent with the other taxonomies', or else refuse them."""
    check_structure(rules)
    scheme = scheme_of(live_taxonomies()).with_rules(taxonomy.name, rules)
    scheme.check()
    is_new = rules.applies_when != taxonomy.rules.applies_when
    return scheme.spelled_out(taxonomy.key) if is_new else rules


def visible_taxonomies() -> QuerySet[Taxonomy]:
    """Return the live and the archived taxonomies."""
    return Taxonomy.objects.exclude(state=Taxonomy.State.STAGED)


def find_taxonomy(name: str) -> Taxonomy | None:
    """The live or archived taxonomy of this name, in any spelling."""
    return next((t for t in visible_taxonomies() if t.key == spelling_key(name)), None)


def get_taxonomy(name: str, *, archived_too: bool = False) -> Taxonomy:
    taxonomy = find_taxonomy(name)
    if taxonomy is None:
        known = ", ".join(taxonomy.name for taxonomy in live_taxonomies())
        hint = f"The taxonomies are: {known}." if known else "There are none yet."
        raise Refused(f"There is no taxonomy “{name}”. {hint}")
    if taxonomy.is_archived and not archived_too:
        raise Refused(f"The taxonomy “{taxonomy}” is archived. Bring it back first.")
    return taxonomy


def get_version(taxonomy: Taxonomy, number: int) -> TaxonomyVersion:
    version = taxonomy.versions.filter(number=number).first()
    if version is None:
        raise Refused(
            f"“{taxonomy}” has no version {number}. Its versions are 1 to {taxonomy.version}."
        )
    return version


def changes_between(taxonomy: Taxonomy, first: int, second: int) -> list[str]:
    return changes(get_version(taxonomy, first).rules, get_version(taxonomy, second).rules)


def last_edit(taxonomy: Taxonomy) -> TaxonomyVersion | None:
    """The edit that undo would take back."""
    latest = taxonomy.versions.filter(kind__in=[Kind.EDIT, Kind.CREATED], undone=False).first()
    return latest if latest and latest.kind == Kind.EDIT else None


def edit_to_undo(taxonomy: Taxonomy) -> TaxonomyVersion:
    if edit := last_edit(taxonomy):
        return edit
    raise Refused(f"“{taxonomy}” has no edit to undo.")


def check_unchanged(taxonomy: Taxonomy, seen_version: int) -> None:
    if taxonomy.version != seen_version:
        newest = get_version(taxonomy, taxonomy.version)
        raise Stale(
            f"“{taxonomy}” changed since you looked, so nothing was saved. Version "
            f"{newest.number}, by {newest.author}: {newest.summary}. Reload it and try again."
        )


def restored_rules(taxonomy: Taxonomy, number: int, in_use: Collection[str]) -> Rules:
    """The rules as they would be after going back to a version."""
    rules = carry_over(taxonomy.rules, get_version(taxonomy, number).rules, in_use)
    return checked_rules(taxonomy, rules)


def loaded_rules(
    taxonomy: Taxonomy, entry: rulesfile.TaxonomyEntry, in_use: Collection[str]
) -> Rules:
    """The rules as they would be after loading a file's entry."""
    rules = carry_over(taxonomy.rules, rulesfile.to_rules(entry, taxonomy.rules), in_use)
    check_structure(rules)
    return rules


def rules_file() -> str:
    """Every taxonomy, in the format that `load_file` reads."""
    return rulesfile.write(
        [rulesfile.to_entry(t.name, t.rules, archived=t.is_archived) for t in visible_taxonomies()]
    )
