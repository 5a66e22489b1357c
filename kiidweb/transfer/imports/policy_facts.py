"""Reading facts from the policy texts in a sheet, and adding them as attributes."""

from collections.abc import Iterable
from itertools import chain

from classifier.parallel import forked_map
from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.facts import fact_text
from kiidweb.corpus.models import Document
from kiidweb.readers.language import language_of
from kiidweb.readers.pdf.policy_facts import facts_in_text
from kiidweb.readers.pdf.results import FACTS
from kiidweb.readers.pdf.sentences import Fact
from kiidweb.transfer.imports.drafts import ImportPlan, PlannedShareClass
from kiidweb.transfer.imports.stored import NO_VALUE, StoredValue
from kiidweb.transfer.imports.texts import ImportedText

TEXTS_PER_TASK = 1000


def add_policy_facts(plan: ImportPlan) -> None:
    """Add the facts that each new or changed text states.

    They never replace a value from a column, a PDF or a person.
    """
    names = {spelling_key(name): name for name in FACTS}
    to_read = [
        (entry, text)
        for entry in plan.entries
        if (text := entry.texts.get(Document.Kind.POLICY)) and not _has_a_pdf(entry)
    ]
    facts_in = _read_facts(text for _, text in to_read)
    for entry, text in to_read:
        stored = entry.share_class.values if entry.share_class else {}
        facts = facts_in[text.text, text.language]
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


def _read_facts(texts: Iterable[ImportedText]) -> dict[tuple[str, str], dict[str, Fact]]:
    """Return each text's facts, by its words and its stated language. Many are read in parallel."""
    distinct = list(dict.fromkeys((text.text, text.language) for text in texts))
    # Languages are detected before forking, so that the detector is loaded only once.
    policies = [(text, language or language_of(text)) for text, language in distinct]

    def read(start: int) -> list[dict[str, Fact]]:
        return [facts_in_text(*policy) for policy in policies[start : start + TEXTS_PER_TASK]]

    found = forked_map(read, range(0, len(policies), TEXTS_PER_TASK))
    return dict(zip(distinct, chain.from_iterable(found), strict=True))


def _has_a_pdf(entry: PlannedShareClass) -> bool:
    stored = entry.share_class.fund.versions if entry.share_class else []
    return bool(entry.record.original) or any(text.original for text in stored)


def _yields(value: StoredValue) -> bool:
    """Return whether a stored value may be replaced: it is blank, or was read from such a text."""
    return not value.by and (not value.text or bool(value.sentence and not value.page))
