"""Reading facts from the policy texts in a sheet, and adding them as attributes."""

from functools import cache

from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.facts import fact_text
from kiidweb.corpus.models import Document
from kiidweb.readers.pdf.policy_facts import facts_in_text
from kiidweb.readers.pdf.results import FACTS
from kiidweb.transfer.imports.drafts import ImportPlan, PlannedShareClass
from kiidweb.transfer.imports.stored import NO_VALUE, StoredValue


def add_policy_facts(plan: ImportPlan) -> None:
    """Add the facts that each new or changed text states.

    They never replace a value from a column, a PDF or a person.
    """
    names, facts_of = {spelling_key(name): name for name in FACTS}, cache(facts_in_text)
    for entry in plan.entries:
        text = entry.texts.get(Document.Kind.POLICY)
        if not text or _has_a_pdf(entry):
            continue
        stored = entry.share_class.values if entry.share_class else {}
        facts = facts_of(text.text, text.language)
        if not facts and not stored:
            continue
        for key, name in names.items():
            old = stored.get(key, NO_VALUE)
            if key in entry.values or not _yields(old) or not (name in facts or old.text):
                continue
            fact = facts.get(name)
            entry.values[key] = fact_text(fact.value) if fact else ""
            entry.sentences = (entry.sentences or {}) | {key: fact.sentence if fact else ""}
            plan.attributes.setdefault(key, name)


def _has_a_pdf(entry: PlannedShareClass) -> bool:
    stored = entry.share_class.fund.versions if entry.share_class else []
    return bool(entry.record.original) or any(text.original for text in stored)


def _yields(value: StoredValue) -> bool:
    """Return whether a stored value may be replaced: it is blank, or was read from such a text."""
    return not value.by and (not value.text or bool(value.sentence and not value.page))
