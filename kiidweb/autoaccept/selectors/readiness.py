"""How many more labels auto-accept needs in a taxonomy, and which funds to label."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from classifier.outlook import Outlook, Unlabelled, choose_funds, missing_suggestions, outlook
from kiidweb.autoaccept.selectors.acceptance import (
    DECIDED_BY_RULES,
    STILL_TRAINING,
    AcceptanceRule,
    left_to_the_model,
)
from kiidweb.autoaccept.selectors.track_record import unused_labels
from kiidweb.core.bulk import among
from kiidweb.corpus.census.columns import GROUPS, HOUSES
from kiidweb.corpus.census.current import Census
from kiidweb.corpus.models import ANSWERED, Fund
from kiidweb.corpus.selectors.ground_truth import trusted_keys
from kiidweb.runs.selectors.ruled import ruled_suggestions

MOST_CANDIDATES = 5000
"""The funds to label are chosen from an even sample of this size."""
NAMED = 5


@dataclass(frozen=True)
class Readiness:
    used: int
    """The number of labelled funds from which the thresholds were set."""
    unused: dict[str, int]
    """The number of labelled funds that could not be used, for each reason."""
    accuracy: float | None
    outlook: Outlook
    fund_ids: list[int]
    """The funds to label next. There may be fewer than the outlook asks for."""
    houses: list[tuple[str, int]]
    """Those funds' houses, the most frequent first."""
    short_classes: list[tuple[str, int]]
    """The classes with too few labels to be accepted, each with its number of those funds."""

    @classmethod
    def of(cls, rule: AcceptanceRule, precision: float) -> Self:
        record, rules = rule.record, rule.taxonomy.rules
        if rule.why_not in (STILL_TRAINING, DECIDED_BY_RULES):  # More labels would not help.
            return cls(
                used=0,
                unused={},
                accuracy=None,
                outlook=Outlook(),
                fund_ids=[],
                houses=[],
                short_classes=[],
            )
        ahead = outlook(record, precision, without_any_class=rule.stands_alone)
        missing = missing_suggestions(record)
        chosen = _funds_to_label(rule, ahead.more_labels, missing) if ahead.more_labels else []
        ids = [fund.id for fund in chosen]
        houses = Counter(Fund.objects.filter(pk__in=among(ids)).values_list("house", flat=True))
        classes = Counter(fund.suggested for fund in chosen if fund.suggested in missing)
        return cls(
            used=len(record or ()),
            unused=unused_labels(rule.taxonomy, rule.fit, record),
            accuracy=float(record.correct.mean()) if record else None,
            outlook=ahead,
            fund_ids=ids,
            houses=houses.most_common(),
            short_classes=[(rules.name_of(key), funds) for key, funds in classes.most_common()],
        )

    @property
    def advice(self) -> str:
        ahead = self.outlook
        if ahead.is_undecidable:
            return (
                "The text does not seem to decide this taxonomy: on new houses the model is only "
                f"{self.accuracy:.0%} right, and more labels are unlikely to change that. Decide "
                "it by a rule on a fund’s attributes, or take it from a vendor’s column."
            )
        if not ahead.more_labels:
            return ""
        labels = f"Label about {ahead.more_labels:,} more funds"
        if ahead.share is None:
            advice = f"{labels} before anything can be accepted."
        else:
            share = f"about {ahead.share:.0%} of new funds"
            advice = f"{labels}, and the model should then accept {share}."
        if (found := len(self.fund_ids)) < ahead.more_labels:
            advice += (
                f" You have {found:,} left to label whose house is known, so you will need to "
                "import more, from other houses."
            )
        return advice

    @property
    def where(self) -> str:
        """Sentences that say which houses and classes the funds to label are from."""
        if not self.outlook.more_labels:
            return ""
        sentences = []
        if self.fund_ids:
            examples = "; ".join(house for house, _ in self.houses[:NAMED]).removesuffix(".")
            sentences.append(f"Take them from the houses with fewest labels, such as {examples}.")
        if self.short_classes:
            classes = ", ".join(f"{name} ({n})" for name, n in self.short_classes[:NAMED])
            sentences.append(f"These classes need more funds before they are accepted: {classes}.")
        return " ".join(sentences)


def _funds_to_label(rule: AcceptanceRule, count: int, missing: dict[str, int]) -> list[Unlabelled]:
    """Choose among the open funds that have a house and to which the taxonomy seems to apply."""
    taxonomy, census = rule.taxonomy, Census()
    is_open = census.outcomes(taxonomy).where(lambda outcome: outcome.status not in ANSWERED)
    has_house, group_of = census.column(HOUSES).codes != 0, census.column(GROUPS)
    [ids] = (left_to_the_model(census, taxonomy) & is_open & has_house).nonzero()
    sample = ids[:: 1 + len(ids) // MOST_CANDIDATES].tolist()
    groups = {pk: group_of.values[group_of.codes[pk]] for pk in sample}
    suggestions = ruled_suggestions(rule.reader, list(groups), with_runners_up=False)
    unlabelled = [
        Unlabelled(pk, group, suggested.category.key if suggested else "")
        for pk, group in groups.items()
        if not (suggested := suggestions.get((pk, taxonomy.pk))) or not suggested.ruled_by
    ]
    labelled = group_of.counts(trusted_keys(census, taxonomy).codes != 0)
    return choose_funds(unlabelled, count, labelled, missing)
