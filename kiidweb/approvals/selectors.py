"""What an approver is shown."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from django.db.models import Exists, Q, QuerySet

from classifier.dataset import Texts
from classifier.evidence import ClassClaim
from kiidweb.accounts.models import User
from kiidweb.corpus.deciding import Stored
from kiidweb.corpus.models import (
    RULE,
    UNSTATED,
    Fund,
    Outcome,
    Proposal,
    ReviewPolicy,
    Source,
    Status,
)
from kiidweb.corpus.precedence import may_replace
from kiidweb.corpus.selectors.history import answer_name, name_with_merge
from kiidweb.corpus.selectors.labels import labels_of
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.corpus.selectors.readings import Reader, effects_between, effects_of
from kiidweb.corpus.selectors.releases import released_classes
from kiidweb.review.selectors.blind_checks import held_checks
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies

State = Proposal.State


def every_policy() -> list[ReviewPolicy]:
    stored = ReviewPolicy.objects.select_related("taxonomy").in_bulk()
    return [stored.get(t.pk) or ReviewPolicy(taxonomy=t) for t in live_taxonomies()]


def approval_is_used() -> bool:
    is_on = Q(approve_released=True) | Q(approve_all=True) | Q(approve_first_share__gt=0)
    waiting = Proposal.objects.filter(state=State.OPEN)
    return ReviewPolicy.objects.filter(is_on | Q(Exists(waiting))).exists()


def to_approve(user: User) -> QuerySet[Proposal]:
    """Other people's proposals, but for funds that this user is checking blind."""
    others = open_proposals().exclude(changeset__by=user)
    return others.exclude(fund__in=held_checks(user).values("fund"))


class ProposedChange(NamedTuple):
    proposal: Proposal
    before: str
    after: str
    released: str


def changes_by_fund(proposals: Sequence[Proposal]) -> dict[Fund, list[ProposedChange]]:
    """Each beside the label or the rules' classes as they are now, and the class last released."""
    ids = {proposal.fund_id for proposal in proposals}
    labels, released = labels_of(ids), released_classes(ids)
    by_table = defaultdict(list)
    ruled = Outcome.objects.filter(fund__in=ids, source=RULE, status=Status.DECIDED)
    for fund_id, pk, key in sorted(set(ruled.values_list("fund", "taxonomy", "category"))):
        by_table[fund_id, pk].append(key)
    found = defaultdict(list)
    for proposal in proposals:
        place = proposal.fund_id, proposal.taxonomy_id
        label = labels[place].category if place in labels else ""
        now = [proposal.previous] if proposal.share_class_id else by_table.get(place, [label])
        name = partial(name_with_merge, proposal.taxonomy)
        before, last = "; ".join(map(name, now)), name(released.get(place, ""))
        found[proposal.fund].append(ProposedChange(proposal, before, name(proposal.category), last))
    return dict(found)


def model_quotes(fund: Fund, proposals: Sequence[Proposal]) -> dict[int, str]:
    """By proposal id, for those that cite nothing: what the model finds for the proposed class."""
    if not fund.has_text:
        return {}
    fits, text = active_fits(), fund.document.text
    claims = {
        ClassClaim(0, fits[proposal.taxonomy_id], answer): proposal.pk
        for proposal in proposals
        if not proposal.evidence and proposal.taxonomy_id in fits
        if (answer := proposal.taxonomy.rules.resolve(proposal.category))
    }
    # It brings scikit-learn, which the menu of every page should not wait for.
    from kiidweb.runs.selectors.evidence import quotes

    found = quotes(Texts([fund.name], [text], [""]), claims)
    return {claims[claim]: " ".join(evidence.sentences(text)) for claim, evidence in found.items()}


def linked_groups(proposals: Iterable[Proposal]) -> list[list[Proposal]]:
    """One action's answers that rule each other are approved or returned together."""
    reader, by_action = Reader(), defaultdict[object, dict[int, Proposal]](dict)
    for each in proposals:
        by_action[each.changeset_id, each.fund_id, each.share_class_id][each.taxonomy_id] = each
    return [
        [own[pk] for pk in sorted(group)]
        for own in by_action.values()
        for group in reader.linked(pk for pk in own if pk in reader.by_id)
    ]


class SideEffect(NamedTuple):
    """A cell that would change because of a proposal in another taxonomy."""

    taxonomy: Taxonomy
    before: str
    after: str
    released: str


def side_effects(proposals: Collection[Proposal]) -> dict[int, list[SideEffect]]:
    """By the id of the open proposal that has them."""
    proposals = [each for each in proposals if each.state == State.OPEN]
    ids = {proposal.fund_id for proposal in proposals}
    reader = Reader()
    funds, released = reader.inputs_of(ids), released_classes(ids)
    found = {}
    for group in linked_groups(open_proposals().filter(fund__in=funds)):
        fund_id, own = group[0].fund_id, {proposal.taxonomy_id for proposal in group}
        fund = funds[fund_id]
        if share_class := group[0].share_class_id:
            changes = effects_between(reader, fund, fund.without_holds(share_class, own))
        else:
            changes = effects_of(reader, fund, _as_labels(group))
        effects = [effect for effect in changes if effect.taxonomy_id not in own]
        ruling = max(group, key=lambda proposal: len(reader.reach[proposal.taxonomy_id]))
        cells = dict.fromkeys((e.taxonomy_id, e.before.answer, e.after.answer) for e in effects)
        found[ruling.pk] = [
            SideEffect(
                reader.by_id[pk],
                *(
                    answer_name(reader.by_id[pk], key)
                    for key in (*keys, released.get((fund_id, pk), ""))
                ),
            )
            for pk, *keys in cells
        ]
    return found


def obstacles(proposals: Collection[Proposal]) -> dict[int, str]:
    """By proposal id, why some of these can no longer be approved, and have to be returned."""
    reader, by_fund = Reader(), defaultdict(list)
    for proposal in proposals:
        if not proposal.share_class_id:  # A rule's is renewed whenever anything changes under it.
            by_fund[proposal.fund_id].append(proposal)
    readings, funds = reader.of_funds(by_fund), reader.inputs_of(by_fund)
    merged = Fund.every.filter(pk__in=by_fund, state=Fund.State.MERGED).in_bulk()
    found = {}
    for fund_id, own in by_fund.items():
        stored = {pk: reading.stored for pk, reading in readings[fund_id].items()}
        impossible = reader.impossible(funds[fund_id], _as_labels(own)) if fund_id in funds else {}
        for proposal in own:
            pk, key = proposal.taxonomy_id, proposal.category
            if fund_id in merged:
                found[proposal.pk] = "The fund is now part of another fund."
            elif pk not in reader.by_id:
                found[proposal.pk] = "The taxonomy has been archived."
            elif key not in ("", UNSTATED) and not reader.by_id[pk].rules.can_give(key):
                name = answer_name(reader.by_id[pk], key)
                found[proposal.pk] = f"The class “{name}” has been dropped or split since."
            elif not may_replace(stored[pk].source, proposal.source or Source.MODEL):
                found[proposal.pk] = "Someone has decided this label since it was proposed."
            elif pk in impossible:
                found[proposal.pk] = f"{impossible[pk]}."
    return found


def approvable(proposals: Collection[Proposal]) -> list[Proposal]:
    """Those that neither have an obstacle nor go together with one that has."""
    blocked = obstacles(proposals).keys()
    groups = linked_groups(proposals)
    return [each for group in groups if blocked.isdisjoint(p.pk for p in group) for each in group]


def _as_labels(proposals: Iterable[Proposal]) -> dict[int, Stored]:
    return {each.taxonomy_id: Stored(each.category, each.source) for each in proposals}
