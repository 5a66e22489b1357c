"""Finding the funds whose new text differs in substance, and which therefore need review."""

from collections.abc import Iterable

from kiidweb.corpus.selectors.revisions import TextChange, changed_in_substance
from kiidweb.transfer.imports.drafts import ImportPlan
from kiidweb.transfer.imports.stored import StoredFund
from kiidweb.transfer.imports.texts import ImportedText


def revised_funds(plan: ImportPlan) -> list[int]:
    return revised(
        (d.origin, text) for d in plan.drafts if d.origin for text in d.current_texts.values()
    )


def revised(texts: Iterable[tuple[StoredFund, ImportedText]]) -> list[int]:
    return changed_in_substance(
        TextChange(
            fund.pk,
            text,
            current,
            [each for each in fund.versions if each.kind == text.kind and not each.by],
        )
        for fund, text in texts
        if (current := fund.texts.get(text.kind))
    )
