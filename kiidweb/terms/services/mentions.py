"""Keeping the table of which funds mention which concepts."""

from django.db import transaction
from django.db.models.functions import Coalesce

from kiidweb.core.bulk import batches
from kiidweb.corpus.models import Fund
from kiidweb.jobs.progress import Progress
from kiidweb.terms.models import Mention
from kiidweb.terms.selectors.glossary import current_glossary


def index_mentions(progress: Progress) -> None:
    """Find the terms in every fund's text, and write only the mentions that changed."""
    glossary = current_glossary()
    ids = list(Fund.every.order_by("pk").values_list("pk", flat=True))
    done = 0
    for batch in batches(ids, 1000):
        progress(done / len(ids), "Reading the policies")
        funds = Fund.every.filter(pk__in=batch)
        texts = funds.values_list("pk", Coalesce("policy__text", "excerpt__text"))
        found = {(pk, m.concept) for pk, text in texts for m in glossary.find(text or "")}
        with transaction.atomic():
            mentions = Mention.objects.filter(fund__in=batch).values_list("pk", "fund", "concept")
            stored = {(fund, concept): pk for pk, fund, concept in mentions}
            Mention.objects.filter(pk__in=[stored[gone] for gone in stored.keys() - found]).delete()
            still_there = set(funds.values_list("pk", flat=True))
            Mention.objects.bulk_create(
                Mention(fund_id=fund, concept=concept)
                for fund, concept in found - stored.keys()
                if fund in still_there
            )
        done += len(batch)
