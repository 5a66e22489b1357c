"""Which funds an import gives a policy that has changed in substance, and so sends to review."""

from collections.abc import Iterable

from kiidweb.core.bulk import batches
from kiidweb.corpus.document_order import compared_with
from kiidweb.corpus.models import Document
from kiidweb.readers.substance import differs_in_substance
from kiidweb.transfer.imports.drafts import Plan
from kiidweb.transfer.imports.stored import StoredFund
from kiidweb.transfer.imports.texts import Text


def revised_funds(plan: Plan) -> list[int]:
    new = ((d.origin, text) for d in plan.drafts if d.origin for text in d.current_texts.values())
    return list(dict.fromkeys(fund.pk for fund in revised(new)))


def revised(texts: Iterable[tuple[StoredFund, Text]]) -> list[StoredFund]:
    """Those of these funds whose new text says something else than the one that it follows."""
    pairs = []
    for fund, text in texts:
        earlier = [each for each in fund.versions if each.kind == text.kind and not each.by]
        old = (current := fund.texts.get(text.kind)) and compared_with(text, current, earlier)
        if old and old.digest != text.digest:
            pairs.append((fund, text, old))
    found = []
    for some in batches(pairs, 900):
        stored = Document.objects.only("text", "recognised").in_bulk([old.pk for *_, old in some])
        for fund, text, old in some:
            before, scanned = stored[old.pk].text, stored[old.pk].recognised or text.recognised
            if differs_in_substance(before, text.text, old.language, scanned=scanned):
                found.append(fund)
    return found
