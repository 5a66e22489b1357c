"""Staging a plan's attributes. A stored share class gets a blank value, and an edit to fill it."""

from collections.abc import Iterator

from kiidweb.core.bulk import insert_rows
from kiidweb.corpus.models import AttributeValue, ShareClass
from kiidweb.corpus.selectors.attributes import usual_notation
from kiidweb.corpus.services.attributes import ensure_attribute
from kiidweb.readers.sheets.values import sort_keys
from kiidweb.transfer.imports.drafts import ImportPlan
from kiidweb.transfer.imports.edits import Field, FieldEdit
from kiidweb.transfer.imports.stored import NO_VALUE
from kiidweb.transfer.models import Import

FIELDS = ("attribute", "share_class", "text", "number", "page", "sentence")


def stage_attributes(batch: Import, plan: ImportPlan) -> list[FieldEdit]:
    """Stage the attributes, and return the edits to stored ones. Stage the share classes first."""
    if not plan.attributes:
        return []
    staged = ShareClass.every.filter(import_id=batch.pk)
    new_ids = dict(staged.values_list("code", "pk"))
    return [change for key in plan.attributes for change in _stage(plan, key, new_ids)]


def _stage(plan: ImportPlan, key: str, new_ids: dict[str, int]) -> Iterator[FieldEdit]:
    entries = [entry for entry in plan.entries if key in entry.values]
    if not entries:
        return
    cells = {entry.values[key] for entry in entries}
    attribute = ensure_attribute(name=plan.attributes[key], cells=cells)
    is_read = entries[0].pages or key in (entries[0].sentences or ())
    # The attribute came as a column of the file, so it is brought back from the archive.
    if attribute.archived and not is_read:
        attribute.archived = False
        attribute.save(update_fields=["archived"])
    numbers = sort_keys(cells, attribute.type, usual_notation(attribute))
    rows, changed = [], []
    for entry in entries:
        text, page = entry.values[key], entry.pages.get(key) if entry.pages else None
        sentence = entry.sentences.get(key, "") if entry.sentences else ""
        if not (known := entry.share_class):
            rows.append((attribute.pk, new_ids[entry.code], text, numbers[text], page, sentence))
        elif (stored := known.values.get(key, NO_VALUE)).text != text:
            changed.append((known.pk, stored, text, page, sentence))
            if not stored.pk:
                rows.append((attribute.pk, known.pk, "", None, None, ""))
    insert_rows(AttributeValue, FIELDS, rows)

    blanks = dict(attribute.values.filter(text="").values_list("share_class", "pk"))
    for share_class, stored, text, page, sentence in changed:
        row = stored.pk or blanks[share_class]
        yield Field.ATTRIBUTE_TEXT, row, stored.text, text
        yield Field.ATTRIBUTE_NUMBER, row, stored.number, numbers[text]
        yield Field.ATTRIBUTE_PAGE, row, stored.page, page
        yield Field.ATTRIBUTE_SENTENCE, row, stored.sentence, sentence
