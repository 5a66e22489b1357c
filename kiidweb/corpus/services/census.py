"""Saving the census, so that a process needs to read only the funds that have changed since."""

from secrets import randbits

from django.db import transaction
from django.db.models import Max

from kiidweb.core.bulk import among
from kiidweb.corpus.census import columns, files
from kiidweb.corpus.census.current import Census
from kiidweb.corpus.models import GENERATION, ChangedFund, Fund
from kiidweb.taxonomy.selectors import live_taxonomies

WORTH_SAVING = 2000
"""Reading fewer funds than this from the database takes a moment."""
LARGE_IMPORT = 50_000


def is_census_due() -> bool:
    if ChangedFund.objects.count() > WORTH_SAVING:
        return True
    if (Fund.every.aggregate(last=Max("pk"))["last"] or 0) <= WORTH_SAVING:
        return False
    current = ChangedFund.objects.filter(fund=GENERATION).first()
    return not (current and files.is_saved(current.stamp, columns.FUNDS))


def save_census_after_import() -> None:
    """Save it at once after a large import, since a command may have no worker to do that."""
    if ChangedFund.objects.count() > LARGE_IMPORT:
        save_census()


def save_census() -> None:
    """Save every column under a new generation, and forget the changes that it includes."""
    census, generation = Census(), randbits(62)
    sources = list(columns.OF_FUNDS)
    for taxonomy in live_taxonomies():
        sources += [columns.labels_in(taxonomy.pk), columns.outcomes_in(taxonomy.pk)]
    for source in sources:
        files.save_column(generation, source, census.column(source))
    with transaction.atomic():
        current, _ = ChangedFund.objects.select_for_update().get_or_create(
            fund=GENERATION, defaults={"stamp": 0}
        )
        if current.stamp != census.log.generation:  # Another process was faster.
            return
        current.stamp = generation
        current.save()
        included = ChangedFund.objects.filter(stamp__in=among(census.log.stamps.tolist()))
        # A row that a writer has locked is getting a new stamp, and waiting could deadlock.
        ChangedFund.objects.filter(pk__in=included.select_for_update(skip_locked=True)).delete()
    files.delete_all_but(generation)
