"""What `waiting` finds by query, for all funds at once, from the census."""

from collections.abc import Sequence

from kiidweb.core.coded_columns import Mask
from kiidweb.corpus.census.current import Census
from kiidweb.corpus.models import Proposal, Status
from kiidweb.review.selectors.waiting import with_rulings
from kiidweb.taxonomy.models import Taxonomy


def lacking_funds(census: Census, taxonomies: Sequence[Taxonomy]) -> Mask:
    """The live funds that still lack an answer in any of these taxonomies."""
    return census.any_of(_unanswered(census, *each) for each in with_rulings(taxonomies))


def funds_to_decide(census: Census, taxonomies: Sequence[Taxonomy]) -> Mask:
    """The same, but for answers that are proposed, or that depend on one that is."""
    proposals = Proposal.objects.filter(state=Proposal.State.OPEN).values_list("fund", "taxonomy")
    undecided = []
    for taxonomy, rulings in with_rulings(taxonomies):
        awaited = {each.pk for each in (taxonomy, *rulings)}
        proposed = census.among(fund for fund, pk in proposals if pk in awaited)
        undecided.append(_unanswered(census, taxonomy, rulings) & ~proposed)
    return census.any_of(undecided)


def _unanswered(census: Census, taxonomy: Taxonomy, rulings: Sequence[Taxonomy]) -> Mask:
    unstated = (
        census.outcomes(ruling).where(lambda outcome: outcome.status == Status.UNSTATED)
        for ruling in rulings
    )
    return census.open_in(taxonomy) & ~census.any_of(unstated)
