"""Queueing the funds whose labels would help auto-accept the most."""

from kiidweb.autoaccept.selectors.acceptance import AcceptanceRule
from kiidweb.autoaccept.selectors.readiness import Readiness
from kiidweb.batches.models import LONGEST_BATCH_NAME, Batch
from kiidweb.batches.services import put_in_batch
from kiidweb.core.errors import Refused
from kiidweb.taxonomy.models import Taxonomy


def queue_funds_to_label(*, taxonomy: Taxonomy, precision: float) -> Batch:
    """Put the funds to label next in the taxonomy's own batch, shared among the analysts."""
    readiness = Readiness.of(AcceptanceRule.of(taxonomy, precision), precision)
    if not readiness.fund_ids:
        reason = readiness.where or readiness.advice or "More labels would change little."
        raise Refused(f"There are no funds to queue for {taxonomy}. {reason}")
    name = f"Labels for auto-accept: {taxonomy}"[:LONGEST_BATCH_NAME]
    return put_in_batch(name=name, due=None, fund_ids=readiness.fund_ids)
