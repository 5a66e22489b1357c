"""Converting a taxonomy into an attribute, and back. The original is archived, not deleted."""

from collections import defaultdict
from typing import NamedTuple

from django.db import transaction

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.corpus.deciding import BY_PEOPLE
from kiidweb.corpus.models import Attribute, Changeset, Fund, Label, ShareClass, Source
from kiidweb.corpus.selectors.attributes import get_attribute, published_values, visible_attributes
from kiidweb.corpus.services.attributes import ensure_attribute, set_attribute
from kiidweb.corpus.services.imported_taxonomies import publish_import
from kiidweb.corpus.services.labels import Decision, write_labels
from kiidweb.corpus.services.taxonomies import (
    TURNED_INTO_AN_ATTRIBUTE,
    set_archived,
    stage_taxonomy,
)
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies

KINDS = ("taxonomy", "attribute")


class KeptColumn(NamedTuple):
    name: str
    kind: str
    type: str = ""


def columns() -> list[KeptColumn]:
    return [
        *(KeptColumn(taxonomy.name, "taxonomy") for taxonomy in live_taxonomies()),
        *(
            KeptColumn(attribute.name, "attribute", attribute.type)
            for attribute in visible_attributes()
        ),
    ]


@transaction.atomic
def turn_column(*, name: str, into: str, by: User | None) -> str:
    """Convert a column into a taxonomy or an attribute, and return a message for the user."""
    if into not in KINDS:
        raise Refused(f"A column can be turned into one of: {', '.join(KINDS)}.")
    if into == "attribute":
        return _into_attribute(get_taxonomy(name), by)
    return _into_taxonomy(get_attribute(name), by)


def _into_attribute(taxonomy: Taxonomy, by: User | None) -> str:
    """Copy a taxonomy's labels into an attribute, except those that were auto-accepted."""
    why = TURNED_INTO_AN_ATTRIBUTE
    set_archived(taxonomy=taxonomy, archived=True, seen_version=taxonomy.version, by=by, why=why)
    labels = taxonomy.labels.filter(source__in=BY_PEOPLE).exclude(fund__state=Fund.State.STAGED)
    rows = labels.values_list("category", "source", "fund__share_classes", "fund")
    share_classes: dict[tuple[str, str], list[ShareClass]] = defaultdict(list)
    for key, source, pk, fund_id in rows:
        if pk and (category := taxonomy.rules.follow(key)):
            share_classes[category.name, source].append(ShareClass(pk=pk, fund_id=fund_id))
    attribute = ensure_attribute(name=taxonomy.name, cells={name for name, _ in share_classes})
    Attribute.objects.filter(pk=attribute.pk).update(archived=False)
    for (name, source), those in share_classes.items():
        author = by if source == Source.PERSON else None
        set_attribute(share_classes=those, name=attribute.name, text=name, by=author)
    return f"“{attribute}” is now an attribute. The taxonomy was archived with its labels."


def _into_taxonomy(attribute: Attribute, by: User | None) -> str:
    """Copy an attribute's values into labels, for the funds whose share classes agree."""
    values = published_values().filter(attribute=attribute)
    rows = list(values.order_by("pk").values_list("share_class__fund", "text", "by"))
    why = "Turned from an attribute"
    Attribute.objects.filter(pk=attribute.pk).update(archived=True)
    taxonomy = stage_taxonomy(name=attribute.name)
    if taxonomy.is_archived:
        set_archived(
            taxonomy=taxonomy, archived=False, seen_version=taxonomy.version, by=by, why=why
        )
    try:
        publish_import(
            taxonomy=taxonomy, names=dict.fromkeys(text for _, text, _ in rows), by=by, why=why
        )
    except Refused as refusal:
        raise Refused(f"“{attribute}” cannot be a taxonomy. {refusal}") from refusal

    keys: dict[int, set[str]] = defaultdict(set)
    for fund_id, text, _ in rows:
        keys[fund_id].add(taxonomy.rules.find(text) or "")
    by_hand = {fund_id for fund_id, _, author in rows if author}
    labels = Label.objects.filter(taxonomy=taxonomy).values_list("fund", "category", "revision")
    stored = {fund_id: (key, revision) for fund_id, key, revision in labels}
    decisions = []
    for fund_id, (key, *others) in keys.items():
        was, revision = stored.get(fund_id, ("", 0))
        if not others and not taxonomy.rules.same(key, was):
            source = Source.PERSON if fund_id in by_hand else Source.IMPORT
            decisions.append(Decision(fund_id, taxonomy.pk, key, revision, source, reason=why))
    write_labels(changeset=Changeset(kind=Changeset.Kind.BULK, by=by), decisions=decisions)
    mixed = sum(len(own) > 1 for own in keys.values())
    return f"“{taxonomy}” is now a taxonomy." + (
        " Funds left without a label, because their share classes have different values: "
        f"{mixed:,}."
        if mixed
        else ""
    )
