"""What is waiting for an analyst or an expert."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet

from kiidweb.corpus.models import UNSTATED, Fund, Label, Source
from kiidweb.corpus.selectors.history import UNSTATED_NAME
from kiidweb.corpus.selectors.labels import answered
from kiidweb.review.models import AutoAcceptPolicy, Comment
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category, Rules

UNSTATED_CLASS = Category(UNSTATED, UNSTATED_NAME)


def answer_of(rules: Rules, key: str | None) -> Category | None:
    """What a stored answer stands for today. None if it is blank, or its class was dropped."""
    return UNSTATED_CLASS if key == UNSTATED else rules.resolve(key)


def waiting_funds(taxonomies: Sequence[Taxonomy]) -> QuerySet[Fund]:
    """The funds that still lack an answer in any of these taxonomies."""
    lacking = Q(pk__in=[])
    for taxonomy in taxonomies:
        lacking |= ~Q(Exists(answered(taxonomy).filter(fund=OuterRef("pk"))))
    return Fund.objects.filter(lacking)


def accepted_labels(taxonomy: Taxonomy) -> QuerySet[Label]:
    return taxonomy.labels.filter(source=Source.MODEL)


def open_referrals() -> QuerySet[Comment]:
    return Comment.objects.filter(for_expert=True, settled_in=None)


def policy_of(taxonomy: Taxonomy) -> AutoAcceptPolicy:
    """Unsaved, with the default precision, where no expert has set one."""
    return AutoAcceptPolicy.objects.filter(taxonomy=taxonomy).first() or AutoAcceptPolicy(
        taxonomy=taxonomy
    )
