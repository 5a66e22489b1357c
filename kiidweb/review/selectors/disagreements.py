"""Funds on which an external source disagrees with the label or, if none, with the model."""

from collections.abc import Iterator
from typing import NamedTuple

from kiidweb.corpus.models import Source
from kiidweb.corpus.models.labels import of_decision
from kiidweb.corpus.selectors.labels import answered
from kiidweb.corpus.selectors.outcomes import ruled_out
from kiidweb.review.selectors.waiting import answer_of
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.runs.sources.models import SuggestionSource
from kiidweb.runs.sources.selectors import LocalModel, standing_answers
from kiidweb.taxonomy.rules import Category, Rules


class Disagreement(NamedTuple):
    fund_id: int
    with_label: bool
    reason: str


def disagreements(source: SuggestionSource) -> Iterator[Disagreement]:
    """Yield a source's open disagreements. A person's later decision on the fund settles one."""
    taxonomy, rules = source.taxonomy, source.taxonomy.rules
    answers = standing_answers().filter(~ruled_out(taxonomy, "fund"), source=source)
    said = list(answers.exclude(category="").order_by("fund").values_list("fund", "category", "at"))
    stored = answered(taxonomy).values_list("fund", "category", "source", of_decision("at"))
    labels = {fund_id: (key, source, at) for fund_id, key, source, at in stored}
    fit = active_fit(taxonomy)
    unlabelled = [fund_id for fund_id, *_ in said if fund_id not in labels]
    suggested = LocalModel(fit).opinions(unlabelled) if fit else {}
    for fund_id, key, said_at in said:
        if fund_id in labels:
            label, given_by, decided_at = labels[fund_id]
            is_settled = given_by == Source.PERSON and decided_at >= said_at
            ours, whose = None if is_settled else answer_of(rules, label), "the label is"
        else:
            opinion = suggested.get(fund_id)
            ours, whose = opinion.category if opinion else None, "the model suggests"
        theirs = rules.resolve(key)
        if ours and theirs and not _compatible(rules, ours, theirs):
            reason = f"{source} has “{theirs}” for {taxonomy}, but {whose} “{ours}”."
            yield Disagreement(fund_id, fund_id in labels, reason)


def _compatible(rules: Rules, ours: Category, theirs: Category) -> bool:
    """Return whether two classes agree, as a parent does with its child or a split with a part."""
    if rules.multiple:
        return ours == theirs
    return (
        rules.is_within(ours, theirs)
        or rules.is_within(theirs, ours)
        or ours in rules.heirs(theirs)
    )
