"""Changes that wait for a second person, and those that came back."""

from typing import Any

from django.db.models import Q, QuerySet

from kiidweb.accounts.models import Role, User
from kiidweb.core.compiled import Parameter, compiled_once
from kiidweb.corpus.models import Changeset, Fund, Proposal, ReviewPolicy
from kiidweb.taxonomy.models import Taxonomy

State = Proposal.State


def policies() -> dict[int, ReviewPolicy]:
    """Return the review policies that experts have set, by taxonomy id."""
    return {policy.pk: policy for policy in _policies()}


@compiled_once
def _policies() -> QuerySet[Any]:
    return ReviewPolicy.objects.all()


def open_proposals() -> QuerySet[Proposal]:
    return _current().filter(state=State.OPEN)


@compiled_once
def proposed_taxonomies(changeset_id: Parameter) -> QuerySet[Any]:
    """Return the name of each taxonomy in which a changeset's change waits for approval."""
    proposals = Proposal.objects.filter(changeset=changeset_id, state=State.OPEN)
    return proposals.values_list("taxonomy__name")


def returned_proposals(user: User | None = None) -> QuerySet[Proposal]:
    """Return the returned proposals that nobody has acted on, for everyone or for one user.

    Experts take over the changes of an author who may no longer label.
    """
    returned = _current().filter(state=State.RETURNED, ended_by=None)
    # A proposal from a file or a withdrawal has no author to return to, so it is just rejected.
    returned = returned.filter(changeset__kind__in=[Changeset.Kind.REVIEW, Changeset.Kind.BULK])
    if user is None:
        return returned
    own = Q(changeset__by=user)
    return returned.filter(own | ~Q(changeset__by__in=team()) if user.is_expert else own)


def _current() -> QuerySet[Proposal]:
    """Return the proposals in live taxonomies. The others wait until theirs is brought back."""
    proposals = Proposal.objects.filter(taxonomy__state=Taxonomy.State.LIVE)
    return proposals.exclude(fund__state=Fund.State.STAGED)


def team() -> QuerySet[User]:
    """Return the users who may label."""
    roles = [role for role in Role if role.covers(Role.ANALYST)]
    return User.objects.filter(is_active=True, role__in=roles)
