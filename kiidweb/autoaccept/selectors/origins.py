"""Where an auto-accepted label came from. This is stored as text in the label's reason."""

from collections.abc import Collection

from kiidweb.core.bulk import among
from kiidweb.corpus.models import Label, Source

ACCEPTED_FROM = "Accepted from "


def reason_for(origin: str) -> str:
    return f"{ACCEPTED_FROM}{origin}."


def origins_of(fund_ids: Collection[int]) -> dict[tuple[int, int], str]:
    """Return origins such as "run 12 (quick), 99.1% sure", by fund id and taxonomy id."""
    labels = Label.objects.filter(
        fund__in=among(fund_ids), source=Source.MODEL, event__reason__startswith=ACCEPTED_FROM
    )
    return {
        (fund_id, taxonomy_id): reason.removeprefix(ACCEPTED_FROM).removesuffix(".")
        for fund_id, taxonomy_id, reason in labels.values_list("fund", "taxonomy", "event__reason")
    }
